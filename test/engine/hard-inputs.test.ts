import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runAction } from '../support/action.js';
import { eventually, startApp } from '../support/app.js';
import { createLabel } from '../support/github/issues.js';
import { SHOP_TEAMS, useShop } from '../support/shop.js';

const BODIES = [
  `Fixes #99\n${'>'.repeat(20_000)}`,
  `${'*a '.repeat(10_000)}${'a* '.repeat(10_000)}`,
  `${'['.repeat(30_000)}#1${']'.repeat(30_000)}`,
  `${'- '.repeat(30_000)}#1`,
];
const MORE_TEAMS = Array.from({ length: 998 }, (_, index) => ({
  name: `t${index}`,
  labelFilter: `team:t${index}`,
  folderScope: [`pkg/${index}/**/*.ts`, `docs/${index}/*.md`],
}));
const OPEN_ITEMS = 200;
const CYCLE = 3;

/** Every input that once stopped a run, in one repository. */
async function useHardRepository() {
  const { hub, repo, propose } = await useShop({
    '.squad/workstreams.json': JSON.stringify({ workstreams: [...SHOP_TEAMS, ...MORE_TEAMS] }),
    '.squad/routing.md': BODIES.join('\n\n'),
    '.github/squad-tower.yml': 'sweep: { auto: true }\nworkflows: { careful: { approvals: 1 } }',
  });
  // Writes are paced, so making a thousand labels would take a quarter of an hour.
  for (const { labelFilter } of [...SHOP_TEAMS, ...MORE_TEAMS]) createLabel(repo.state, labelFilter);
  for (let number = 1; number <= CYCLE; number++) repo.openIssue({ body: `Depends on #${(number % CYCLE) + 1}` });
  for (const body of BODIES) repo.openIssue({ body, author: 'outsider' });
  const pulls = {
    inLane: propose('ui-team/in-lane', { 'ui/größe 日本.ts': 'a' }, { body: BODIES[0] }),
    outOfLane: propose('ui-team/stray', { 'server/größe.ts': 'a' }, { body: BODIES[1] }),
    lastTeam: propose('t997/stray', { 'pkg/996/a.ts': 'a' }, { body: BODIES[2] }),
    fork: repo.openPull({ head: 'x', body: BODIES[3], author: 'outsider', fork: { edits: { x: 'x' } } }).number,
    waiting: propose('ui-team/waiting', { 'ui/w.ts': 'w' }, { body: 'Depends on #1' }),
    unreadable: propose('api-team/unreadable', { 'server/u.ts': 'u' }),
  };
  repo.review(pulls.unreadable, 'writer');
  for (let open = pulls.unreadable; open < OPEN_ITEMS; open++) repo.openIssue();

  for (const head of ['squad/ruled', 'squad/landed']) repo.mergePull(propose(head, { [head]: head }), 'squash');
  // As a ruleset does, this refuses a deletion although the API lists the branch as unprotected.
  const hook = join(repo.state.world.folder, 'hooks', 'update');
  writeFileSync(hook, readFileSync(hook, 'utf8').replace('\n', '\n[ "$1" = refs/heads/squad/ruled ] && exit 1\n'));
  const notUtf8 = `${repo.pull(pulls.inLane).head.sha} refs/heads/squad/caf\xe9\n`;
  appendFileSync(join(repo.gitDir, 'packed-refs'), notUtf8, 'latin1');

  const restore = hub.intercept(({ path }) =>
    path.endsWith(`/${pulls.unreadable}/reviews`) ? { status: 502, body: { message: 'Bad Gateway' } } : undefined,
  );
  function verdicts() {
    const checks = Object.entries(pulls).map(([name, number]) => [name, repo.checkOf(number)] as const);
    return Object.fromEntries(checks.map(([name, check]) => [name, check?.conclusion ?? check?.output.title]));
  }
  return { hub, repo, pulls, restore, verdicts };
}

const JUDGED = {
  inLane: 'success',
  outOfLane: 'failure',
  lastTeam: 'failure',
  fork: 'success',
  waiting: 'Waiting for #1',
  unreadable: undefined,
};

test('the App judges every pull request among hard inputs, and retries the one that it could not read', async () => {
  const { hub, repo, restore, verdicts } = await useHardRepository();
  const app = await startApp(hub);
  await eventually(() => expect(app.runs()).not.toEqual([]));
  expect(verdicts()).toEqual(JUDGED);
  expect((await fetch(`${app.url}/healthz`)).status).toBe(200);
  restore();
  await eventually(() => expect(verdicts()).toEqual({ ...JUDGED, unreadable: 'success' }));
  await eventually(() => expect(repo.branches()).not.toContain('squad/landed'));
  expect(repo.branches()).toContain('squad/ruled');
});

test('the Action does the same, and names what it could not do', async () => {
  const { hub, repo, pulls, restore, verdicts } = await useHardRepository();
  const { stdout, exitCode } = await runAction(hub, repo, { event: 'schedule' });
  expect(verdicts()).toEqual(JUDGED);
  expect(exitCode).not.toBe(0);
  expect(stdout).toContain(`check of #${pulls.unreadable}: GitHub answered 502`);
  expect(stdout).toMatch(/refused.*squad\/ruled/);
  expect(repo.branches()).not.toContain('squad/landed');
  restore();
  await runAction(hub, repo);
  expect(verdicts()).toEqual({ ...JUDGED, unreadable: 'success' });
});
