import { expect, test } from 'vitest';
import type { FakeRequest } from '../support/github/index.js';
import { useShop } from '../support/shop.js';

const BAD_GATEWAY = { status: 502, body: { message: 'Bad Gateway' } };
const GATES = { '.github/squad-tower.yml': 'workflows: { careful: { approvals: 1, checks: [preview] } }' };

/** Pull request 2 needs every kind of look-up. 3 is in lane and 4 is not. */
async function usePulls() {
  const shop = await useShop(GATES);
  const { repo, propose } = shop;
  repo.closeIssue(repo.openIssue({ labels: ['team:api'] }).number);
  propose('orders', { 'server/a.ts': 'a' }, { body: 'Fixes #1' });
  const { sha } = repo.pull(2).head;
  repo.review(2, 'writer');
  repo.setStatus(sha, 'preview', 'success');
  repo.addLabel(2, 'tower:override', 'triager');
  propose('ui-team/good', { 'ui/b.ts': 'b' });
  propose('ui-team/stray', { 'server/c.ts': 'c' });
  const conclusions = () => [2, 3, 4].map((pull) => repo.checkOf(pull)?.conclusion);
  return { ...shop, sha, conclusions };
}

test.each<[string, (request: FakeRequest, sha: string) => boolean]>([
  ['its closed issue', ({ path }) => path.endsWith('/issues/1')],
  ['its reviews', ({ path }) => path.endsWith('/2/reviews')],
  ['its events', ({ path }) => path.endsWith('/2/events')],
  ["its reviewer's permission", ({ path }) => path.endsWith('/writer/permission')],
  ["its labeller's permission", ({ path }) => path.endsWith('/triager/permission')],
  ['its statuses', ({ path }, sha) => path.endsWith(`${sha}/status`)],
  ['the checks it needs', ({ path, query }, sha) => path.endsWith(`${sha}/check-runs`) && !query.has('check_name')],
  ['our check on it', ({ path, query }, sha) => path.includes(sha) && query.get('check_name') === 'Squad Tower'],
  ['the write of its check', ({ body }, sha) => JSON.stringify(body ?? '').includes(sha)],
])('a 502 for %s stays with one pull request', async (_, fails) => {
  const { hub, repo, run, sha, conclusions } = await usePulls();
  const restore = hub.intercept((request) => (fails(request, sha) ? BAD_GATEWAY : undefined));
  expect((await run()).failures.join()).toContain('502');
  expect(conclusions()).toEqual([undefined, 'success', 'failure']);
  expect(repo.labelsOf(3)).toEqual(['team:ui']);
  restore();
  expect((await run()).failures).toEqual([]);
  expect(conclusions()).toEqual(['success', 'success', 'failure']);
});

test("a 502 for one item's comments leaves the others their comments", async () => {
  const { hub, repo, run, propose } = await useShop();
  for (const team of ['ui-team', 'api-team']) propose(`${team}/x`, { 'shared/types.ts': team });
  repo.comment(1, 'Hello');
  hub.intercept(({ path }) => (path.endsWith('/1/comments') ? BAD_GATEWAY : undefined));
  expect((await run()).failures).toContainEqual(expect.stringMatching(/^comments of #1: .*502/));
  expect([repo.commentsOf(2).length, repo.checkOf(2)?.conclusion]).toEqual([1, 'success']);
});

test('a pass is taken back while it cannot be confirmed, and its merge group does not pass', async () => {
  const { hub, repo, run, conclusions, writesOfNextRun } = await usePulls();
  await run();
  const group = repo.enqueue([2, 3]);
  const restore = hub.intercept(({ path }) => (path.endsWith('/2/reviews') ? BAD_GATEWAY : undefined));
  await run();
  expect(repo.checkOf(2)).toMatchObject({ status: 'in_progress', output: { title: 'Not judged yet' } });
  expect(repo.checkOf(group)).toBeUndefined();
  expect(await writesOfNextRun()).toEqual([]);
  restore();
  await run();
  expect([...conclusions(), repo.checkOf(group)?.conclusion]).toEqual(['success', 'success', 'failure', 'success']);
});

test('a branch prefix does not stand in for an issue that cannot be read', async () => {
  const { hub, repo, run, propose } = await useShop();
  repo.closeIssue(repo.openIssue({ labels: ['team:api'] }).number);
  const pull = propose('ui-team/x', { 'ui/x': 'x' }, { body: 'Fixes #1' });
  hub.intercept(({ path }) => (path.endsWith('/issues/1') ? BAD_GATEWAY : undefined));
  await run();
  expect([repo.labelsOf(pull), repo.checkOf(pull)]).toEqual([[], undefined]);
});

test('a fork that cannot be fetched leaves the other forks their checks', async () => {
  const { hub, repo, run } = await useShop();
  const forks = ['a', 'b', 'c'].map((head) => repo.openPull({ head, fork: { edits: { [head]: head } } }).number);
  const restore = hub.intercept(async ({ kind }, proceed) => {
    const listing = String((await proceed()).body);
    // Only a fetch of heads fails. A listing of all refs also names the branches.
    const fails = kind === 'git' && listing.includes('refs/pull/2/head') && !listing.includes(' refs/heads/');
    return fails ? BAD_GATEWAY : undefined;
  });
  const conclusions = () => forks.map((pull) => repo.checkOf(pull)?.conclusion);
  expect((await run()).failures).toContainEqual(expect.stringMatching(/^#2: .*502/));
  expect(conclusions()).toEqual(['success', undefined, 'success']);
  restore();
  await run();
  expect(conclusions()).toEqual(['success', 'success', 'success']);
});
