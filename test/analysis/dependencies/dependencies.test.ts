import { expect, test } from 'vitest';
import { withGitHubScan } from '../../../src/engine/queries/scan-github.js';
import { runAction } from '../../support/action.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

const landingOrderOf = (target: Parameters<typeof withGitHubScan>[0]) =>
  withGitHubScan(target, async ({ scan }) => scan.landingOrders.get('main'));

const HOLD = 'status:blocked';

async function useBacklog() {
  const shop = await useShop();
  const { repo } = shop;
  return {
    ...shop,
    open: (body = '', fields = {}) => repo.openIssue({ body, ...fields }).number,
    held: (number: number) => repo.labelsOf(number).includes(HOLD),
    said: (number: number) =>
      repo
        .commentsOf(number)
        .map(({ body }) => body)
        .join('\n'),
  };
}

test('work is held without a comment, and released with no event of its own (dependent-issues#377)', async () => {
  const { repo, run, propose, open, held, said, writesOfNextRun } = await useBacklog();
  const types = open();
  const cart = open(`Depends on: #${types}`, { labels: ['team:ui'] });
  const idle = open(`Depends on #${types}`, { createdAt: '2020-01-01' });
  const byHand = open('', { labels: [HOLD] });
  const pull = propose('cart', { 'ui/a.ts': 'a' }, { body: `Closes #${cart}. Depends on #${cart}` });
  await run();
  expect([held(cart), said(cart), held(idle)]).toEqual([true, '', false]);
  expect(repo.checkOf(pull)).toMatchObject({ status: 'in_progress', output: { title: `Waiting for #${types}` } });
  expect(await writesOfNextRun()).toEqual([]);

  repo.closeIssue(types);
  await run();
  expect([held(cart), held(byHand), repo.checkOf(pull)?.conclusion]).toEqual([false, true, 'success']);
});

test('abandoned, duplicate, cyclic and unreadable prerequisites keep the hold', async () => {
  const { hub, repo, run, propose, open, held, said, writesOfNextRun } = await useBacklog();
  const other = hub.createRepository('acme/other');
  const loop = open('Depends on acme/other#1');
  other.openIssue({ body: `Blocked by acme/shop#${loop}` });
  const [dropped, original, copy, orphan] = [open(), open(), open(), open()];
  const unmerged = propose('gone', { 'ui/a.ts': 'a' });
  repo.closePull(unmerged);
  repo.closeIssue(dropped, 'not_planned');
  repo.comment(copy, `Duplicate of #${original}`);
  repo.comment(orphan, `Duplicate of #${original}`, 'outsider');
  for (const number of [copy, orphan]) repo.closeIssue(number, 'duplicate');
  const stuck = open(`Depends on #${dropped}, #${unmerged}, #${orphan} and acme/nowhere#1`);
  const passedOn = open(`Depends on #${copy}`);
  await run();
  expect([loop, stuck, passedOn].map(held)).toEqual([true, true, true]);
  expect(said(loop)).toContain(`#${loop} → acme/other#1 → #${loop}`);
  for (const words of ['not planned', 'without being merged', 'not known of what', 'cannot be read', 'must decide']) {
    expect(said(stuck)).toContain(words);
  }
  expect(said(passedOn)).toBe('');
  expect(await writesOfNextRun()).toEqual([]);

  repo.closeIssue(original);
  repo.addLabel(stuck, 'tower:override', 'writer');
  repo.addLabel(loop, 'tower:override', 'triager');
  await run();
  expect([loop, stuck, passedOn].map(held)).toEqual([true, false, false]);
  expect(said(stuck)).toContain('no longer waits');
});

test('a pull request releases what waits for it by being merged, not by being closed', async () => {
  const { repo, run, propose, open, held } = await useBacklog();
  const [merged, dropped] = [propose('a', { 'ui/a.ts': 'a' }), propose('b', { 'ui/b.ts': 'b' })];
  const waiting = [merged, dropped].map((pull) => open(`Depends on #${pull}`));
  await run();
  expect(waiting.map(held)).toEqual([true, true]);
  repo.mergePull(merged);
  repo.closePull(dropped);
  await run();
  expect(waiting.map(held)).toEqual([false, true]);
});

test('links are keyed by repository and number, and the ambiguity is shown (aidevops#32011)', async () => {
  const { hub, repo, run, open, held, said } = await useBacklog();
  const other = hub.createRepository('acme/other');
  other.closeIssue(other.openIssue().number);
  open();
  const [both, linked] = [open('Blocked by #1'), open()];
  for (const number of [both, linked]) repo.blockBy(number, other, 1);
  await run();
  expect([held(both), held(linked)]).toEqual([true, false]);
  expect(said(both)).toContain('links acme/other#1');
});

test('a private repository is neither described nor named, and tells an outsider nothing', async () => {
  const { hub, repo, run, open, held, said } = await useBacklog();
  const secret = hub.createRepository('acme/secret', { private: true });
  secret.closeIssue(secret.openIssue().number, 'not_planned');
  secret.closeIssue(secret.openIssue().number);
  const [named, linked, done] = [open('Depends on acme/secret#1'), open(), open('Depends on acme/secret#2')];
  const curious = open('Depends on acme/secret#2', { author: 'outsider' });
  repo.blockBy(linked, secret, 1);
  await run();
  expect([named, linked, done, curious].map(held)).toEqual([true, true, false, true]);
  expect(said(named)).not.toContain('not planned');
  expect(said(linked)).toContain('cannot be read');
  expect(said(linked)).not.toContain('secret');
});

test('a hold that a person removed returns only for a new prerequisite', async () => {
  const { repo, run, open, held, writesOfNextRun } = await useBacklog();
  const [first, second] = [open(), open()];
  const issue = open(`Depends on #${first}`);
  await run();
  repo.removeLabel(issue, HOLD, 'writer');
  await run();
  expect(held(issue)).toBe(false);
  expect(await writesOfNextRun()).toEqual([]);
  repo.editIssue(issue, { body: `Depends on #${first}, #${second}` });
  await run();
  expect(held(issue)).toBe(true);
  expect(await writesOfNextRun()).toEqual([]);
});

test('a failed look-up changes no hold and passes no pull request', async () => {
  const { hub, repo, run, propose, open, held } = await useBacklog();
  const first = open();
  const issue = open(`Depends on #${first}`);
  await run();
  repo.closeIssue(first);
  const pull = propose('cart', { 'ui/a.ts': 'a' }, { body: `Depends on #${first}` });
  hub.intercept(({ path }) =>
    path.endsWith(`/issues/${first}`) ? { status: 500, body: { message: 'Down' } } : undefined,
  );
  const { failures } = await run();
  expect(failures.join()).toContain(`prerequisites of #${issue}`);
  expect([held(issue), repo.checkOf(pull)?.status]).toEqual([true, 'in_progress']);
});

test('a stacked pull request waits, and prerequisites land first', async () => {
  const { repo, run, propose, open, asApp } = await useBacklog();
  const [types, unstarted] = [open(), open()];
  propose('a-cart', { 'ui/a.ts': 'a' }, { body: `Depends on #${types}` });
  propose('b-later', { 'ui/b.ts': 'b' }, { body: `Depends on #${unstarted}` });
  const below = propose('z-types', { 'ui/z.ts': 'z' }, { body: `Closes #${types}` });
  const above = propose('on-top', { 'ui/c.ts': 'c' }, { base: 'z-types' });
  await run();
  expect(repo.checkOf(above)?.output.title).toContain(`Waiting for #${below}`);
  const target = { connection: asApp, repo: { owner: 'acme', repo: 'shop' }, cacheFolder: scratchFolder() };
  expect(await landingOrderOf(target)).toEqual(['z-types', 'a-cart']);
});

test("the App tells nothing of another owner's private issue to someone without access there", async () => {
  const { hub, repo, run, open, held } = await useBacklog();
  const theirs = hub.createRepository('rival/plans', {
    private: true,
    collaborators: { maintainer: 'read', writer: 'write' },
  });
  theirs.closeIssue(theirs.openIssue().number);
  const asked = ['maintainer', 'writer'].map((author) => open('Depends on rival/plans#1', { author }));
  const [linked, duplicate] = [open(), open()];
  repo.blockBy(linked, repo, duplicate);
  repo.comment(duplicate, 'Duplicate of rival/plans#1');
  repo.closeIssue(duplicate, 'duplicate');
  const connection = { apiUrl: hub.url, token: hub.installationToken('rival'), login: `${hub.app.slug}[bot]` };
  await run({ connectTo: async () => connection });
  expect([...asked, linked].map(held)).toEqual([true, false, true]);
});

test.each([
  ['writer', true],
  ['triager', false],
])('an override by %s frees a place in the landing order: %s', async (login, lands) => {
  const { repo, propose, asApp } = await useShop();
  const pull = propose('work', { 'ui/new.ts': 'x' }, { body: `Depends on #${repo.openIssue().number}` });
  repo.addLabel(pull, 'tower:override', login);
  const target = { connection: asApp, repo: { owner: 'acme', repo: 'shop' }, cacheFolder: scratchFolder() };
  expect(await landingOrderOf(target)).toEqual(lands ? ['work'] : []);
});

test('a long cycle holds every issue, and is named once, at the oldest active one', async () => {
  const { run, open, held, said, writesOfNextRun } = await useBacklog();
  open('Depends on #25', { createdAt: '2020-01-01' });
  const active = Array.from({ length: 24 }, (_, index) => open(`Depends on #${index + 1}`));
  await run();
  expect(active.filter(held)).toEqual(active);
  expect(active.filter(said)).toEqual([2]);
  expect(said(2)).toMatch(/#2 → #1 → #25 → .* → 6 others → .* → #3 → #2\./);
  expect(await writesOfNextRun()).toEqual([]);
});

test("a workflow's own token reads a public prerequisite, and a doubtful text is explained", async () => {
  const { hub, repo, open, held, said } = await useBacklog();
  const other = hub.createRepository('acme/other');
  other.closeIssue(other.openIssue().number);
  other.openIssue();
  const [free, waiting] = [open('Requires acme/other#1'), open('May depend on acme/other#2')];
  const { stdout } = await runAction(hub, repo);
  expect([held(free), held(waiting)]).toEqual([false, true]);
  expect(said(waiting)).toMatch(/is open.*may be needed.*`Depends on acme\/other#2`/);
  expect(stdout).not.toContain('cross-repo-token');
});
