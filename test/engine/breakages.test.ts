import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { useShop } from '../support/shop.js';

const FILE = 'shared/app.yml';
const settings = (top = '', bottom = '') => ({ [FILE]: `${top}a: 1\nb: 2\nc: 3\nd: 4\ne: 5\n${bottom}` });
const configured = (text) => ({ '.github/squad-tower.yml': text });

async function useRace(files = {}) {
  const shop = await useShop({ ...settings(), ...files });
  const options = { deep: true, withStatus: true, connection: shop.asAction };
  return {
    ...shop,
    run: (more = {}) => shop.run({ ...options, ...more }),
    writesOfNextRun: (more = {}) => shop.writesOfNextRun({ ...options, ...more }),
    said: (pull) => shop.repo.commentsOf(pull).map(({ body }) => body),
  };
}

test('both of a breaking pair are told and pass; the one left after a merge fails until it is fixed', async () => {
  const { repo, propose, run, said, writesOfNextRun } = await useRace();
  const first = propose('ui-team/port', settings('port: 1\n'));
  const second = propose('api-team/port', settings('', 'port: 2\n'));
  expect((await run()).failures).toEqual([]);
  for (const pull of [first, second]) {
    expect(said(pull)).toEqual([
      expect.stringMatching(/#1 .* and #2 .* break together[^]*app\.yml:7[^]*#\d should adapt/),
    ]);
    expect(repo.checkOf(pull)).toMatchObject({
      conclusion: 'success',
      output: { title: expect.stringContaining('Breaks together') },
    });
  }
  expect(await writesOfNextRun()).toEqual([]);

  repo.mergePull(first, 'squash');
  await run();
  const { sha } = repo.pull(second).head;
  const statuses = () => repo.state.statuses.filter((it) => it.sha === sha).map(({ state }) => state);
  expect([repo.checkOf(second).conclusion, statuses()]).toEqual(['failure', ['success', 'failure']]);
  expect(said(second)).toEqual([expect.stringContaining('breaks against')]);
  // Neither an empty cache nor a search that is cut short takes the failure back.
  expect(await writesOfNextRun()).toEqual([]);
  expect(await writesOfNextRun({ giveWay: AbortSignal.abort() })).toEqual([]);

  repo.commit('main', settings());
  await run();
  expect([repo.checkOf(second).conclusion, statuses().at(-1)]).toEqual(['success', 'success']);
  expect(said(second)).toEqual([expect.stringContaining('The breakage is gone')]);
});

test('the lane verdict comes first, advisory mode never fails, and the setting turns the search off', async () => {
  const { repo, propose, run, said, writesOfNextRun } = await useRace(configured('lanes: { mode: advisory }'));
  const pull = propose('ui-team/port', settings('port: 1\n'));
  repo.commit('main', settings('', 'port: 2\n'));
  const { outcomes } = await run();
  expect(outcomes.flatMap(({ effect }) => (effect.kind === 'check' ? effect.verdict : []))).toEqual([
    'success',
    'neutral',
  ]);
  expect(await writesOfNextRun()).toEqual([]);

  repo.commit('main', configured('breakages: { enabled: false }'));
  await run({ cacheFolder: scratchFolder() });
  expect(repo.checkOf(pull).conclusion).toBe('success');
  expect(said(pull)).toEqual([expect.stringContaining('no longer looked for')]);
});

test('commands and comments on conflicts do not wait for the search, and what it finds joins the same comment', async () => {
  const { hub, repo, propose, run, said, writesOfNextRun } = await useRace({ 'shared/list.txt': 'one\n' });
  const first = propose('ui-team/port', settings('port: 1\n'));
  const second = propose('api-team/port', { ...settings('', 'port: 2\n'), 'shared/list.txt': 'two\n' });
  propose('ui-team/list', { 'shared/list.txt': 'three\n' });
  repo.comment(first, '/tower help', 'writer');
  const cacheFolder = scratchFolder();
  const cachesAtComments: string[] = [];
  hub.intercept(({ method, path }, proceed) => {
    if (method === 'POST' && path.endsWith('/comments')) cachesAtComments.push(readdirSync(cacheFolder).join());
    return proceed();
  });
  expect((await run({ cacheFolder })).failures).toEqual([]);
  expect(cachesAtComments.map((names) => names.includes('breakages'))).toEqual([false, false, false, true]);
  expect(said(second)).toEqual([expect.stringMatching(/conflicts with #3[^]*break together/)]);
  expect(await writesOfNextRun()).toEqual([]);
});
