import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { sweepGitHub } from '../../../src/engine/sweep.js';
import { git, gitEnvironment } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

const BRANCHES = 1000;
const LANDED = 900;
const SECONDARY_LIMIT = {
  status: 403,
  headers: { 'retry-after': '60' },
  body: { message: 'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.' },
};

function commit(branch: string, parent: string, file: string) {
  const header = `commit refs/heads/${branch}\ncommitter Test <test@example.com> 1600000000 +0000`;
  return `${header}\ndata <<.\n${branch}\n.\nfrom ${parent}\nM 644 inline ${file}\ndata <<.\nwork\n.\n\n`;
}

test('1,000 branches and a secondary rate limit midway: the next runs go on (remove-stale-branches#22)', async () => {
  const { hub, repo, asApp } = await useShop({ '.github/squad-tower.yml': 'sweep:\n  deleteStale: true\n' });
  const start = git(repo.gitDir, 'rev-parse', 'main');
  const names = Array.from({ length: BRANCHES }, (_, index) => `squad/${index}-work`);
  const input = names.map((name, index) => commit(name, start, index < LANDED ? 'landed.ts' : 'open.ts')).join('');
  execFileSync('git', ['-C', repo.gitDir, 'fast-import', '--quiet'], { input, env: gitEnvironment });
  repo.commit('main', { 'landed.ts': 'work\n' });
  expect(repo.branches()).toHaveLength(BRANCHES + 1);
  const options = {
    connection: asApp,
    repo: { owner: 'acme', repo: 'shop' },
    cacheFolder: scratchFolder(),
    apply: true,
  };
  const archived = () => git(repo.gitDir, 'for-each-ref', 'refs/tower/archive').split('\n').length;

  let pushes = 0;
  const lift = hub.intercept(({ method, path }) => {
    if (pushes >= 2) return SECONDARY_LIMIT;
    if (method === 'POST' && path.endsWith('/git-receive-pack')) pushes += 1;
    return undefined;
  });
  const first = await sweepGitHub(options);
  const deleted = first.branches.filter(({ done }) => done === 'deleted').length;
  expect(first.again).toBe(true);
  expect(deleted).toBeGreaterThan(0);
  expect(deleted).toBeLessThan(LANDED);
  expect(repo.branches()).toHaveLength(BRANCHES + 1 - deleted);
  expect(archived()).toBe(deleted);
  expect(hub.requests.filter(({ status }) => status === 403).length).toBeLessThanOrEqual(2);
  lift();

  const liftAgain = hub.intercept(({ path }) => (path.endsWith('/pulls') ? SECONDARY_LIMIT : undefined));
  hub.clearLog();
  const blind = await sweepGitHub(options);
  expect(blind).toMatchObject({ again: true, retryAt: expect.any(Date) });
  expect(blind.branches.filter(({ verdict }) => verdict !== 'keep')).toEqual([]);
  expect(hub.writes()).toEqual([]);
  liftAgain();

  let report = first;
  for (let runs = 0; report.again && runs < 5; runs++) report = await sweepGitHub(options);
  expect(report).toMatchObject({ again: false, failures: [] });
  expect(repo.branches()).toEqual(['main', ...names.slice(LANDED)].sort());
  expect(archived()).toBe(LANDED);
  expect(repo.issues()).toHaveLength(1);

  hub.clearLog();
  await sweepGitHub(options);
  expect(hub.writes()).toEqual([]);
});
