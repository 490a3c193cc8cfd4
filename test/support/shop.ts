import type { ReconcileOptions } from '../../src/engine/reconcile.js';
import { reconcile } from '../../src/engine/reconcile.js';
import { useFakeGitHub } from './github/use.js';
import { type Edits, lines } from './repository.js';
import { scratchFolder } from './scratch.js';

export const SHOP_TEAMS = [
  { name: 'ui-team', labelFilter: 'team:ui', folderScope: ['ui'], workflow: 'default' },
  { name: 'api-team', labelFilter: 'team:api', folderScope: ['server'], workflow: 'careful' },
];

export const SHOP_FILES = {
  '.squad/workstreams.json': JSON.stringify({ workstreams: SHOP_TEAMS }, null, 2),
  '.squad/decisions.md': '# Decisions\n',
  '.gitattributes': '.squad/decisions.md merge=union\n',
  'ui/cart.ts': lines(30),
  'server/orders.ts': lines(30),
  'shared/types.ts': lines(30),
};

/** `acme/shop` on a fake GitHub, with two teams, and the App's reconcile run in this process. */
export async function useShop(files: Edits = {}) {
  const hub = await useFakeGitHub();
  const repo = hub.createRepository('acme/shop', {
    files: { ...SHOP_FILES, ...files },
    collaborators: { maintainer: 'admin', writer: 'write', triager: 'triage' },
  });
  const cacheFolder = scratchFolder();
  const asApp = { apiUrl: hub.url, token: hub.installationToken(), login: `${hub.app.slug}[bot]` };
  const asAction = { apiUrl: hub.url, token: hub.actionsToken(repo) };

  function run(options: Partial<ReconcileOptions> = {}) {
    return reconcile({
      connection: asApp,
      repo: { owner: 'acme', repo: 'shop' },
      cacheFolder,
      thorough: true,
      ...options,
    });
  }

  /** Commits on a new branch, opens its pull request and returns the number. */
  function propose(head: string, edits: Edits, details: Omit<Parameters<typeof repo.openPull>[0], 'head'> = {}) {
    repo.commit(head, edits, { from: details.base });
    return repo.openPull({ head, ...details }).number;
  }

  /** The writes of one more run, with an empty cache. */
  async function writesOfNextRun(options: Partial<ReconcileOptions> = {}) {
    hub.clearLog();
    await run({ cacheFolder: scratchFolder(), ...options });
    return hub.writes();
  }

  return { hub, repo, asApp, asAction, run, propose, writesOfNextRun };
}
