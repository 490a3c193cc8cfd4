/** The shop's 30 issues and its leftover branches, with six things that go wrong when teams share a repository. */
import { files, laterOnMain, pulls } from './shop.mjs';

const DAY_MS = 86_400_000;

const ORDINARY_WORK = {
  web: [
    'Wish list',
    'Size guide',
    'Search as you type',
    'Order tracking page',
    'Gift wrapping',
    'Saved addresses',
    'Product zoom',
    'Keyboard checkout',
    'Empty cart hints',
  ],
  api: [
    'Stock levels',
    'Tax rates',
    'Order webhooks',
    'Login limits',
    'Product import',
    'Invoice numbers',
    'Shipping quotes',
  ],
  cloud: [
    'Nightly backups',
    'Staging environment',
    'Rotate secrets',
    'Cost alerts',
    'Log retention',
    'Second region',
    'Uptime probes',
    'Preview deploys',
    'Certificate renewal',
  ],
};

function daysAgo(hub, days, act) {
  hub.advanceClock(-days * DAY_MS);
  const result = act(hub.now());
  hub.advanceClock(days * DAY_MS);
  return result;
}

/** Builds the repository on the fake GitHub, and returns it with the numbers of the issues that the story is about. */
export function stageShop(hub, name) {
  const shop = hub.createRepository(name, { files });
  const open = (team, title, more = {}) => shop.openIssue({ title, labels: [`team:${team}`], ...more }).number;
  const opened = pulls.map(({ branch, title, edits }) => {
    shop.commit(branch, edits, { message: title });
    return shop.openPull({ head: branch, title }).number;
  });

  const mislabelled = open('cloud', 'Show the total in the cart', {
    body: 'Add it under the title in `apps/web/cart.ts`.',
  });
  const prerequisite = open('api', 'Define the money type');
  const currencies = opened[1];
  shop.editIssue(currencies, { body: `Closes #${prerequisite}` });
  const dependent = open('web', 'Format prices by currency', { body: `Depends on #${prerequisite}` });
  const stalled = daysAgo(hub, 3, (date) => {
    const issue = open('api', 'Refunds', { assignees: ['maintainer'] });
    const edits = { 'services/api/refunds.ts': 'export function refund(\n' };
    shop.commit(`api/issue-${issue}-refunds`, edits, { message: 'Start refunds', date });
    return issue;
  });
  const unlabelled = shop.openIssue({ title: 'Spread replicas over zones', body: 'See infra/cluster.yml.' }).number;
  for (const [team, titles] of Object.entries(ORDINARY_WORK)) for (const title of titles) open(team, title);

  shop.commit('web/logo', { 'apps/web/logo.svg': '<svg/>\n' }, { message: 'Add the logo' });
  shop.mergePull(shop.openPull({ head: 'web/logo', title: 'Add the logo' }).number, 'squash');
  daysAgo(hub, 60, (date) =>
    shop.commit('cloud/spike', { 'infra/spike.yml': 'try: true\n' }, { message: 'Try', date }),
  );
  shop.commit('main', laterOnMain, { message: 'Add a replica' });
  return { shop, mislabelled, prerequisite, currencies, dependent, stalled, unlabelled };
}
