import { expect, test } from 'vitest';
import { boardGitHub } from '../../../src/engine/queries/board.js';
import { askNext } from '../../../src/engine/queries/next.js';
import { exemptions } from '../../../src/features/sweep/scope.js';
import { loadSettings } from '../../../src/platform/config/settings.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

test('work merged into dev is done there, and everywhere once it is released', async () => {
  const { hub, repo, propose, run, asApp } = await useShop();
  const cacheFolder = scratchFolder();
  const home = { cwd: scratchFolder(), env: { GITHUB_API_URL: hub.url, GITHUB_TOKEN: asApp.token }, cacheFolder };
  const offered = async () =>
    (await askNext(home, { repo: 'acme/shop', team: 'ui' }, () => {})).issues.map(({ title, base }) => [title, base]);
  const open = (title: string, body = '') => repo.openIssue({ title, body, labels: ['team:ui'] }).number;
  const intoDev = (name: string, body: string) => propose(name, { [`ui/${name}`]: 'x' }, { base: 'dev', body });
  function merge(name: string, body: string) {
    const pull = intoDev(name, body);
    repo.mergePull(pull, 'squash');
    return pull;
  }
  repo.commit('dev', { 'server/new.ts': 'x' });
  const done = open('done');
  open('follower', `Depends on #${done}`);
  const closer = merge('a', `Closes #${done}`);
  repo.closePull(intoDev('b', `Closes #${open('given up')}`));
  merge('undo-c', `Reverts acme/shop#${merge('c', `Closes #${open('reverted by button')}`)}`);
  merge('d', `Closes #${open('reverted with git')}`);
  repo.commit('dev', { 'ui/d': null }, { message: `Revert\n\nThis reverts commit ${repo.state.tips.get('dev')}.` });
  merge('redo-e', `Reverts #${merge('undo-e', `Reverts #${merge('e', `Closes #${open('applied again')}`)}`)}`);
  const reopened = open('reopened');
  merge('f', `Closes #${reopened}`);
  repo.closeIssue(reopened);
  repo.reopenIssue(reopened);
  const onDev = intoDev('g', `Depends on #${done}`);
  const onMain = propose('h', { 'ui/h': 'x' }, { body: `Depends on #${done}` });
  const release = repo.openPull({ head: 'dev', body: `Closes #${open('noted')}\n\nDepends on #${done}` }).number;

  const again = ['given up', 'reverted by button', 'reverted with git', 'reopened'].map((title) => [title, null]);
  expect(await offered()).toEqual([['follower', 'dev'], ...again]);
  const board = await boardGitHub({ connection: asApp, repo: { owner: 'acme', repo: 'shop' }, cacheFolder }, 'ui');
  expect(board.teams[0].running.find(({ number }) => number === done)?.reason).toBe(
    `done, awaiting release: #${closer} was merged into dev`,
  );
  await run();
  const passes = (pull: number) => repo.checkOf(pull)?.conclusion === 'success';
  expect([onDev, onMain, release].map(passes)).toEqual([true, false, true]);

  repo.mergePull(release);
  hub.clearLog();
  expect(await offered()).toEqual([['follower', null], ...again]);
  expect(hub.requests.filter(({ path }) => /\/pulls(?:\?|$)/.test(path))).toHaveLength(2);
  await run();
  expect(passes(onMain)).toBe(true);
});

test("a long-lived branch under the agents' prefix is never swept", async () => {
  const read = async (path: string) => (path.endsWith('.yml') ? 'branches: {longLived: [squad/next]}' : undefined);
  const settings = await loadSettings({ read });
  const federation = { branches: [], unsure: false };
  const exemption = exemptions({ defaultBranch: 'main', settings, federation, checkedOut: [] });
  expect(['squad/next', 'squad/1-x'].map(exemption)).toEqual(['it is a long-lived branch', undefined]);
});
