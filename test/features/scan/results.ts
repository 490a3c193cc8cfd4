import { conclude } from '../../../src/analysis/assessment/assessment.js';
import { examine } from '../../../src/analysis/assessment/examine.js';
import type { ScannedChange, ScannedPair } from '../../../src/analysis/changes/facts.js';
import type { Scan } from '../../../src/analysis/changes/types.js';
import { defaultConfig } from '../../../src/platform/config/schema.js';

const TEAMS = ['ui', 'api', 'cloud'];

/** A change whose team is its branch prefix, if that names one. */
export function change(ref: string, facts: Partial<ScannedChange> = {}): ScannedChange {
  const team = TEAMS.find((name) => ref.startsWith(`${name}/`)) ?? null;
  return {
    ref,
    sha: 'a'.repeat(40),
    base: 'main',
    files: [],
    baseConflicts: [],
    mergesCleanly: !facts.baseConflicts?.length,
    landed: false,
    pull: null,
    team,
    teams: team ? [team] : [],
    teamSource: team ? { kind: 'branch-prefix' } : null,
    guessedTeam: null,
    outOfLane: facts.violations?.map(({ path }) => path) ?? [],
    violations: [],
    unowned: [],
    ...facts,
  };
}

export function pair(a: string, b: string, facts: Partial<ScannedPair> = {}): ScannedPair {
  const crossTeam = a.split('/')[0] !== b.split('/')[0];
  const shared = facts.conflicts ?? [];
  return {
    a,
    b,
    crossTeam,
    shared,
    conflicts: [],
    undecided: [],
    unionResolves: [],
    resolves: facts.unionResolves ?? [],
    contains: null,
    ...facts,
  };
}

/** The assessment of these facts, with the given queue in place of git's. */
export async function result({ queue = [], ...facts }: Partial<Scan> & { queue?: string[] } = {}) {
  const scan: Scan = {
    repository: 'acme/shop',
    base: 'main',
    baseSha: 'b'.repeat(40),
    teams: TEAMS.map((name) => ({ name, label: `team:${name}`, folders: [name], workflow: 'default' })),
    changes: [],
    pairs: [],
    pathlessConflicts: [],
    landingOrders: new Map([['main', queue]]),
    problems: [],
    ...facts,
  };
  const settings = { teams: scan.teams, config: defaultConfig(), problems: scan.problems };
  const examination = await examine(scan, { settings, tips: new Map() } as any);
  const changes = queue.flatMap((ref) => examination.changes.find((each) => each.ref === ref) ?? []);
  return conclude(examination, new Map([['main', changes]]));
}

/** One of everything that a scan can find. */
export function mixedResult() {
  return result({
    changes: [
      change('api/orders'),
      change('api/prices', { violations: [{ path: 'ui/price.ts', owners: ['ui'] }] }),
      change('cloud/done', { landed: true }),
      change('cloud/old', { baseConflicts: ['cloud/main.tf'] }),
      change('ui/cart'),
      change('ui/cart-2'),
    ],
    pairs: [
      pair('api/orders', 'api/prices', { shared: ['api/routes.ts'] }),
      pair('api/orders', 'cloud/old', { shared: ['package-lock.json', '.squad/decisions.md'] }),
      pair('api/orders', 'ui/cart', { conflicts: ['types.ts'], shared: ['types.ts', 'package-lock.json'] }),
      pair('api/prices', 'cloud/old', { conflicts: ['.squad/log.md'], unionResolves: ['.squad/log.md'] }),
      pair('api/prices', 'ui/cart', { shared: ['flags.ts'] }),
      pair('ui/cart', 'ui/cart-2', { shared: ['ui/cart.ts'], contains: 'ui/cart-2' }),
    ],
    queue: ['ui/cart', 'ui/cart-2'],
  });
}

/** Every two changes share the lock file, and some do worse. */
export function crowdedResult(size = 300) {
  const changes = Array.from({ length: size }, (_, index) =>
    change(`${TEAMS[index % 3]}/${index}-a-branch-with-a-long-name`, {
      baseConflicts: index % 7 === 0 ? ['packages/core/src/index.ts'] : [],
      violations: index % 11 === 0 ? [{ path: `services/billing/${index}.ts`, owners: ['api'] }] : [],
    }),
  );
  const pairs = changes.flatMap((a, i) =>
    changes.slice(i + 1).map((b, j) => {
      const path = `packages/core/src/module-${i % 40}.ts`;
      if ((i * 31 + j) % 211 === 0) return pair(a.ref, b.ref, { conflicts: [path] });
      return pair(a.ref, b.ref, { shared: (i + j * 17) % 97 === 0 ? [path] : ['package-lock.json'] });
    }),
  );
  const queue = changes.filter((_, index) => index % 7 === 1 && index % 11 !== 0).map(({ ref }) => ref);
  return result({ changes, pairs, queue });
}
