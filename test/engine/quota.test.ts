import { expect, test } from 'vitest';
import { parseSections } from '../../src/features/shared/standing-comment.js';
import { HOUR_MS, MINUTE_MS } from '../../src/util/time.js';
import { lines } from '../support/repository.js';
import { useShop } from '../support/shop.js';

async function useWorkflow(files = {}) {
  const shop = await useShop(files);
  const { hub, repo } = shop;
  /** A minute after the last one. */
  function run(options = {}) {
    hub.advanceClock(MINUTE_MS);
    hub.clearLog();
    return shop.run({ connection: shop.asAction, thorough: false, withStatus: true, ...options });
  }
  async function settle(options = {}) {
    while ((await run(options)).again);
  }
  const statusesOf = (pull: number) =>
    repo.state.statuses.filter(({ sha }) => sha === repo.pull(pull).head.sha).map(({ state }) => state);
  const apiWrites = () => hub.writes().filter(({ kind }) => kind === 'api');
  return { ...shop, run, settle, statusesOf, apiWrites };
}

test('a newcomer to a busy file is told, with the one that lands next, and the others are left in peace', async () => {
  const { repo, propose, run, settle, apiWrites } = await useWorkflow();
  const join = (name: string) => propose(`ui-team/${name}`, { 'shared/types.ts': lines(30, { 7: name }) });
  for (let index = 1; index <= 14; index++) join(`work-${index}`);
  await settle();

  const newcomer = join('a-late-one');
  const { outcomes, again } = await run();
  expect(again).toBe(false);
  expect(outcomes.map(({ effect }) => effect.kind)).toEqual([
    'check',
    'status',
    'edit-comment',
    'comment',
    'add-label',
  ]);
  const said = (pull: number) => parseSections(repo.commentsOf(pull)[0]?.body ?? '')[0]?.markdown;
  expect(said(newcomer)).toContain('Land #1 first');
  expect(said(1)).toContain(`#${newcomer}`);

  expect(repo.checkOf(2)?.output.title).toContain('10 more');
  await run({ thorough: true });
  expect(repo.checkOf(2)?.output.title).toContain('11 more');
  expect(apiWrites()).toHaveLength(14);
});

test("the hour's writes go to checks first, and a pass is taken back even when they are spent", async () => {
  const { hub, repo, propose, run, settle, statusesOf, apiWrites } = await useWorkflow();
  const pulls = Array.from({ length: 12 }, (_, index) => propose(`ui-team/${index}`, { [`ui/${index}.ts`]: 'x' }));
  const stray = propose('ui-team/stray', { 'server/stray.ts': 'x' }, { labels: ['team:ui'] });
  repo.addLabel(stray, 'tower:override', 'writer');
  const small = { writesPerHour: 20 };
  await settle(small);
  expect(pulls.map((pull) => repo.checkOf(pull)?.conclusion)).toEqual(pulls.map(() => 'success'));
  expect(repo.state.statuses).toHaveLength(3);
  await run(small);
  expect(apiWrites()).toEqual([]);

  repo.removeLabel(stray, 'tower:override', 'writer');
  await run({ writesPerHour: 1 });
  expect([repo.checkOf(stray)?.conclusion, statusesOf(stray).at(-1)]).toEqual(['failure', 'failure']);

  hub.advanceClock(HOUR_MS);
  await run(small);
  expect(pulls.map(statusesOf)).toEqual(pulls.map(() => ['success']));
});

test('a run leaves a tenth of the calls, and the next hour goes on from what it read', async () => {
  const { hub, repo, propose, run, asAction } = await useWorkflow();
  for (let index = 0; index < 30; index++) repo.comment(repo.openIssue({ labels: ['team:ui'] }).number, 'A remark');
  const pull = propose('ui-team/work', { 'ui/new.ts': 'x' });
  hub.spendQuota(asAction.token, 770);
  expect(await run()).toMatchObject({ again: true, retryAt: expect.any(Date), failures: [] });
  expect(repo.checkOf(pull)?.conclusion).toBe('success');
  const commentReads = () => hub.requests.filter(({ path }) => /\d\/comments$/.test(path)).length;
  const read = commentReads();
  expect(read).toBeGreaterThan(0);

  hub.spendQuota(asAction.token, hub.spendQuota(asAction.token, 0) - 101);
  await expect(run()).rejects.toThrow('nearly reached');
  expect([hub.spendQuota(asAction.token, 0) > 90, hub.limits.refused]).toEqual([true, 0]);

  hub.advanceClock(HOUR_MS);
  expect(await run()).toMatchObject({ again: false });
  expect(commentReads()).toBeLessThan(read / 2);
});

test('the status follows the verdict, is no CI of its own pull request, and is not needed', async () => {
  const { hub, repo, propose, run, statusesOf, apiWrites } = await useWorkflow();
  const clash = (side: string) => ({ 'shared/types.ts': lines(30, { 7: side }) });
  const first = propose('ui-team/one', { ...clash('one'), 'server/stray.ts': 'x' });
  const permissions = {
    checks: 'write',
    contents: 'write',
    issues: 'write',
    'pull-requests': 'write',
    statuses: 'read',
  };
  const connection = { apiUrl: hub.url, token: hub.actionsToken(repo, { permissions }) };
  const older = await run({ connection });
  expect(older).toMatchObject({ failures: [], again: false, hints: [expect.stringContaining('statuses: write')] });
  expect(older.outcomes.filter(({ status }) => status !== 'done')).toEqual([]);
  expect([repo.checkOf(first)?.conclusion, statusesOf(first)]).toEqual(['failure', []]);

  await run();
  expect(statusesOf(first)).toEqual(['failure']);
  repo.addLabel(first, 'tower:override', 'writer');
  const second = propose('ui-team/two', clash('two'));
  // The failed status is still there while the advice is worded.
  await run({ connection });
  expect(repo.commentsOf(second)[0]?.body).toContain(`Land #${first} first`);
  await run();
  expect(statusesOf(first)).toEqual(['failure', 'success']);
  await run();
  expect(apiWrites()).toEqual([]);

  // The App posts no status of its own, and corrects one that is there.
  repo.removeLabel(first, 'tower:override', 'writer');
  await run({ withStatus: false });
  expect(statusesOf(first).at(-1)).toBe('failure');
});

test("with very many teams, holds come before the teams' labels", async () => {
  const workstreams = Array.from({ length: 100 }, (_, at) => ({ name: `t${at}`, labelFilter: `team:t${at}` }));
  const { repo, run } = await useWorkflow({ '.squad/workstreams.json': JSON.stringify({ workstreams }) });
  repo.openIssue({});
  const { number } = repo.openIssue({ body: 'Depends on #1' });
  const { outcomes, again } = await run();
  expect(outcomes.slice(0, 2).map(({ effect }) => effect)).toMatchObject([
    { kind: 'create-label', name: 'status:blocked' },
    { kind: 'add-label', number, label: 'status:blocked' },
  ]);
  expect([outcomes.filter(({ status }) => status === 'done').length, again]).toEqual([80, true]);
});

test('the board reads CI and reviews of only a few changes again, and so learns that CI has ended', async () => {
  const { hub, repo, propose, run, settle } = await useWorkflow({
    '.github/squad-tower.yml': 'board: { issue: true }',
  });
  hub.advanceClock(-HOUR_MS);
  for (let index = 0; index < 10; index++) propose(`ui-team/${index}`, { [`ui/${index}.ts`]: 'x' });
  const { sha } = repo.pull(4).head;
  repo.setStatus(sha, 'ci', 'pending');
  await settle();
  await run();
  expect(hub.requests.filter(({ path }) => path.endsWith('/reviews'))).toHaveLength(3);
  expect(repo.state.issues.at(-1)?.body).toContain('Not in the queue');

  repo.setStatus(sha, 'ci', 'success');
  await run({ thorough: true });
  expect(repo.state.issues.at(-1)?.body).not.toContain('Not in the queue');
});
