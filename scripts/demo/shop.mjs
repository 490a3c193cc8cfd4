/** The demo's repository: a small shop, built by three teams that cannot see each other's work. */

const team = (name, ...folderScope) => ({ name, labelFilter: `team:${name}`, folderScope });
const teams = [team('web', 'apps/web'), team('api', 'services/api'), team('cloud', 'infra')];

const TYPES = 'packages/shared/types.ts';
const FLAGS = 'packages/shared/flags.ts';
const ROUTES = 'services/api/routes.ts';
const PRICES = 'packages/shared/prices.ts';
const CLUSTER = 'infra/cluster.yml';

export const files = {
  '.squad/workstreams.json': `${JSON.stringify({ workstreams: teams }, null, 2)}\n`,
  '.github/squad-tower.yml': 'lanes:\n  shared: [packages/shared]\n',
  'apps/web/cart.ts': "export const title = 'Your cart';\n",
  [ROUTES]: `export const routes = [
  'GET /products',
  'GET /cart',
  'POST /cart',
  'POST /orders',
];
`,
  [PRICES]: 'export function formatPrice(cents: number) {\n  return String(cents / 100);\n}\n',
  [CLUSTER]: 'region: north\nreplicas: 2\n',
  [TYPES]: `export interface Order {
  id: string;
  total: number;
}
`,
  [FLAGS]: `export const flags = {
  darkMode: false,
  giftCards: true,
  reviews: true,
  imageCdn: false,
};
`,
};

const edit = (path, before, after) => ({ [path]: files[path].replace(before, after) });

export const pulls = [
  {
    // This and the next change the same line of a shared file: a conflict.
    branch: 'web/coupons',
    title: 'Take coupons at checkout',
    edits: {
      'apps/web/coupon.ts': "export const prompt = 'Have a coupon?';\n",
      ...edit(TYPES, 'total: number;', 'total: number;\n  coupon?: string;'),
    },
  },
  {
    branch: 'api/currencies',
    title: 'Price orders in any currency',
    edits: {
      ...edit(ROUTES, "'GET /products',", "'GET /currencies',\n  'GET /products',"),
      ...edit(TYPES, 'total: number;', 'total: { amount: number; currency: string };'),
    },
  },
  {
    // Reaches into the API team's lane.
    branch: 'web/order-history',
    title: 'Show past orders',
    edits: {
      'apps/web/history.ts': "export const title = 'Past orders';\n",
      ...edit(ROUTES, "'POST /orders',", "'POST /orders',\n  'GET /orders',"),
    },
  },
  {
    // This and the next change different lines of one file: no conflict, but worth knowing.
    branch: 'web/dark-mode',
    title: 'Turn on dark mode',
    edits: {
      ...edit(FLAGS, 'darkMode: false', 'darkMode: true'),
      'apps/web/badge.ts':
        "import { formatPrice } from '../../packages/shared/prices';\n\nexport const badge = formatPrice(500);\n",
    },
  },
  {
    branch: 'cloud/image-cdn',
    title: 'Serve images from a CDN',
    edits: { 'infra/cdn.yml': 'origin: images\n', ...edit(FLAGS, 'imageCdn: false', 'imageCdn: true') },
  },
  {
    // Overtaken by `laterOnMain`.
    branch: 'cloud/autoscale',
    title: 'Scale with demand',
    edits: edit(CLUSTER, 'replicas: 2', 'replicas: { min: 2, max: 8 }'),
  },
  {
    // Changes a signature that web/dark-mode newly calls: git sees no conflict, and the merge does not compile.
    branch: 'api/local-prices',
    title: "Format prices for the buyer's country",
    edits: edit(PRICES, 'cents: number', 'cents: number, locale: string'),
  },
];

/** Lands after the pull requests were opened. */
export const laterOnMain = edit(CLUSTER, 'replicas: 2', 'replicas: 3');

const editsOf = (name) => pulls.find(({ branch }) => branch === name).edits;
const amend = (branch, path, before, after) => ({ [path]: editsOf(branch)[path].replace(before, after) });

/** What the agents of the pull requests that wait push, on top of what has landed. */
export const fixes = {
  'web/coupons': { ...editsOf('web/coupons'), ...amend('api/currencies', TYPES, '};', '};\n  coupon?: string;') },
  'web/order-history': { 'apps/web/history.ts': editsOf('web/order-history')['apps/web/history.ts'] },
  'web/dark-mode': {
    ...amend('cloud/image-cdn', FLAGS, 'darkMode: false', 'darkMode: true'),
    ...amend('web/dark-mode', 'apps/web/badge.ts', '500', "500, 'en'"),
  },
  'cloud/autoscale': editsOf('cloud/autoscale'),
};
