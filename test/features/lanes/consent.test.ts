import { expect, test } from 'vitest';
import { codeownerFinder, readCodeowners } from '../../../src/analysis/lanes/codeowners.js';
import { checkTeamless } from '../../../src/entrypoints/doctor/repository.js';
import { loadSettings } from '../../../src/platform/config/settings.js';
import { openGitHub } from '../../../src/platform/github/forge.js';
import { tower } from '../../support/cli.js';
import { SHOP_FILES, useShop } from '../../support/shop.js';

const CONFIG = '.github/squad-tower.yml';
const filesOf = (texts: Record<string, string>) => ({ read: async (path: string) => texts[path] });

test("with `override: other`, the owner's label counts only from someone else", async () => {
  const { repo, run, propose } = await useShop({ [CONFIG]: 'lanes: { override: other }' });
  const pulls = [
    propose('ui-team/added', { 'server/a': 'a' }, { labels: ['team:ui', 'team:api'] }),
    propose('ui-team/swapped', { 'server/b': 'b' }, { labels: ['team:api'] }),
    propose('second', { 'server/c': 'c' }, { labels: ['team:ui'] }),
    propose('ui-team/triaged', { 'server/d': 'd' }, { labels: ['team:ui'] }),
    propose('ui-team/vouched', { 'server/e': 'e' }, { labels: ['team:ui'] }),
    propose('own', { 'server/f': 'f' }, { labels: ['team:api'] }),
  ];
  for (const login of ['maintainer', 'writer']) {
    const { number } = repo.openIssue({ labels: ['team:ui'] });
    repo.addLabel(number, 'team:api', login);
    pulls.push(propose(`by-${login}`, { [`server/${login}`]: 'x' }, { body: `Closes #${number}` }));
  }
  repo.addLabel(3, 'team:api', 'maintainer');
  repo.addLabel(4, 'team:api', 'triager');
  repo.addLabel(5, 'team:api', 'writer');
  await run();
  // By now the issues' labels are on their pull requests.
  await run();
  expect(pulls.map((pull) => repo.checkOf(pull)?.conclusion).join(' ')).toBe(
    'failure failure failure failure success success failure success',
  );
  expect(repo.checkOf(1)?.output.summary).toContain('The label `team:api` counts only if');
});

test("an owner's approval covers the paths that it saw, in the check and in readiness", async () => {
  const { hub, repo, run, propose } = await useShop({
    [CONFIG]: 'lanes: { reviewers: { API-team: [Writer, triager] } }',
    CODEOWNERS: '/server/billing/ @keeper',
  });
  repo.setCollaborator('keeper', 'write');
  const cases = [
    ['writer', 'server/a'],
    ['keeper', 'server/billing/b'],
    ['keeper', 'server/c'],
    ['triager', 'server/d'],
    ['writer', 'server/grows'],
    ['writer', 'server/withdrawn'],
  ] as const;
  const pulls = cases.map(([login, path], at) => {
    const pull = propose(`ui-team/${at}`, { [path]: 'x' });
    repo.review(pull, login);
    return pull;
  });
  repo.commit('ui-team/0', { 'ui/more': 'x' });
  repo.commit('ui-team/4', { 'server/unseen': 'x' });
  repo.review(6, 'writer', 'DISMISSED');
  await run();
  const passes = [true, true, false, false, false, false];
  expect(pulls.map((pull) => repo.checkOf(pull)?.conclusion === 'success')).toEqual(passes);
  expect(repo.checkOf(1)?.output.summary).toContain('`server/a` (allowed by `writer`)');
  expect(repo.checkOf(5)?.output.annotations).toMatchObject([{ path: 'server/unseen' }]);
  const env = { GITHUB_API_URL: hub.url, GITHUB_TOKEN: hub.tokenFor() };
  const { stdout } = await tower(['scan', '--repo', 'acme/shop', '--json'], { env });
  expect(JSON.parse(stdout).changes.map(({ ready }: { ready: boolean }) => ready)).toEqual(passes);
});

test('`/tower allow` passes the check in the same run, for those paths, until it is deleted', async () => {
  const { repo, run, propose, asAction } = await useShop({ [CONFIG]: 'lanes: { override: other }' });
  const [own, late, pull] = ['a', 'b', 'c'].map((name) => propose(`ui-team/${name}`, { [`server/${name}`]: 'x' }));
  repo.comment(late, '/tower allow', 'writer');
  repo.commit('ui-team/b', { 'server/late': 'x' }, { date: Date.now() + 60_000 });
  repo.comment(own, '/tower allow', 'maintainer');
  const command = repo.comment(pull, '/tower allow', 'writer');
  await run({ connection: asAction });
  expect([own, late, pull].map((it) => repo.checkOf(it)?.conclusion)).toEqual(['failure', 'failure', 'success']);
  expect(repo.commentsOf(own).at(-1)?.body).toContain('other than the author');
  expect(repo.commentsOf(late).at(-1)?.body).toContain('newer than your comment');
  repo.commit('ui-team/c', { 'server/later': 'x' }, { date: 1e12 });
  await run();
  expect(repo.checkOf(pull)?.output.annotations).toMatchObject([{ path: 'server/later' }]);
  repo.deleteComment(command.id);
  await run();
  expect(repo.checkOf(pull)?.output.title).toBe('2 paths out of lane');
});

test('`/tower delegate TEAM` opens one issue that the team can take', async () => {
  const { hub, repo, run, propose, writesOfNextRun } = await useShop();
  const pull = propose('ui-team/a', { 'server/orders.ts': 'x', 'ui/a': 'a' });
  repo.comment(pull, '/tower delegate api-team', 'writer');
  repo.comment(pull, '/tower delegate API', 'writer');
  await run();
  expect(repo.issues()).toMatchObject([{ labels: [{ name: 'team:api' }], body: expect.stringMatching(/orders.ts`$/) }]);
  expect(repo.commentsOf(pull).filter(({ body }) => body?.includes('Delegated to `api-team` as #2'))).toHaveLength(2);
  expect(await writesOfNextRun()).toEqual([]);
  const env = { GITHUB_API_URL: hub.url, GITHUB_TOKEN: hub.tokenFor() };
  const { stdout } = await tower(['next', '--repo', 'acme/shop', '--team', 'api-team', '--json'], { env });
  expect(JSON.parse(stdout).issues).toMatchObject([{ number: 2 }]);
});

test("an agent's pull request without a team is told so, and `doctor` suggests `requireTeam`", async () => {
  const { repo, run, propose, asApp } = await useShop();
  const pull = propose('copilot/fix', { 'server/a': 'a' });
  propose('claude/fix', { 'ui/a': 'a' }, { labels: ['team:ui'] });
  await run();
  expect(repo.checkOf(pull)?.output.title).toContain('no lane was applied');
  const forge = openGitHub(asApp, { owner: 'acme', repo: 'shop' });
  expect(await checkTeamless(forge, await loadSettings(forge.files))).toMatchObject([
    { message: expect.stringMatching(/to #1 \(copilot\/fix\), for/), remedy: expect.stringContaining('requireTeam') },
  ]);
});

test('a misspelt team is a warning, and a rule without a way to wake is an error', async () => {
  const problemsOf = async (text: string) => (await loadSettings(filesOf({ ...SHOP_FILES, [CONFIG]: text }))).problems;
  expect(await problemsOf('lanes: { reviewers: { api-tem: [a] } }')).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('"api-team"') },
  ]);
  expect(await problemsOf('wake: { rules: [{ team: ui }] }')).toMatchObject([{ severity: 'error' }]);
});

test("CODEOWNERS is matched by GitHub's rules", async () => {
  const text =
    '* @all\r\ndocs/* @docs # why\r\nlogs/ @logs @acme/ops a@example.com\r\n/app/(shop)/[id] @shop\r\n/free\r\n';
  const ownersOf = codeownerFinder(await readCodeowners(filesOf({ CODEOWNERS: text })));
  const paths = ['docs/a', 'docs/deep/a', 'x/logs/a', 'x/logs', 'app/(shop)/[id]/a', 'free/a', 'x/free/a'];
  expect(paths.map((path) => ownersOf(path).join())).toEqual(['docs', 'all', 'logs', 'all', 'shop', '', 'all']);
});

test('a backdated commit that is pushed after `/tower allow` gains nothing by it', async () => {
  const { hub, repo, run, propose } = await useShop();
  const pulls = ['a', 'b'].map((name) => propose(`ui-team/${name}`, { [`server/${name}`]: 'x' }));
  await run();
  for (const pull of pulls) repo.comment(pull, '/tower allow', 'writer');
  hub.advanceClock(5000);
  repo.commit('ui-team/b', { 'server/unseen': 'x' }, { date: 1e12 });
  await run();
  expect(pulls.map((pull) => repo.checkOf(pull)?.conclusion)).toEqual(['success', 'failure']);
});
