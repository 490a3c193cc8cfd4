import { expect, test } from 'vitest';
import { ResponseCache } from '../../src/platform/github/response-cache.js';
import { git, lines } from '../support/repository.js';
import { scratchFolder } from '../support/scratch.js';
import { useShop } from '../support/shop.js';

/** A settled shop in which every pull request has a conversation and names an issue, and some conflict. */
async function useBusyShop(pulls: number) {
  const shop = await useShop();
  shop.hub.limits.lift();
  for (let index = 1; index <= pulls; index++) {
    const clash = index <= 4 ? { 'shared/types.ts': lines(30, { 7: `side ${index}` }) } : {};
    const pull = shop.propose(`ui-team/issue-${1000 + index}-x`, { [`ui/${index}.ts`]: 'x', ...clash });
    shop.repo.comment(pull, 'A remark that is nobody else’s business', 'writer');
  }
  while ((await shop.run({ thorough: false })).again);
  const quickRun = () => shop.run({ thorough: false, connection: shop.asAction, cacheFolder: scratchFolder() });
  return { ...shop, quickRun };
}

test('with 120 pull requests, a push costs an empty cache at most 15 calls, and a quiet App only 304s', async () => {
  const { hub, repo, run, quickRun, asApp } = await useBusyShop(120);
  for (const round of [1, 2, 3, 4]) {
    repo.commit(`ui-team/issue-${1050 + round}-x`, { 'server/stray.ts': 'x' });
    hub.clearLog();
    await quickRun();
    expect(hub.countedCalls()).toBeLessThanOrEqual(15);
    expect(repo.checkOf(50 + round)?.conclusion).toBe('failure');
    repo.closePull(50 + round);
  }

  const connection = { ...asApp, cache: new ResponseCache() };
  await run({ connection, thorough: false });
  hub.clearLog();
  await run({ connection, thorough: false });
  expect(hub.countedCalls()).toBe(0);
  expect(hub.writes()).toEqual([]);
});

test('changes whose runs were dropped are all found from the listings', async () => {
  const { repo, quickRun, writesOfNextRun } = await useBusyShop(12);
  expect(await writesOfNextRun()).toEqual([]);
  repo.commit('ui-team/issue-1009-x', { 'server/stray.ts': 'x' });
  repo.comment(10, '/tower help', 'outsider');
  for (const pull of [2, 3, 4]) repo.closePull(pull);
  await quickRun();
  expect(repo.checkOf(9)?.conclusion).toBe('failure');
  expect(repo.commentsOf(10).at(-1)?.body).toContain('Shows this list');
  expect(repo.commentsOf(1).at(-1)?.body).toContain('is gone');

  repo.addLabel(9, 'tower:override', 'writer');
  await quickRun();
  expect(repo.checkOf(9)?.conclusion).toBe('success');
  repo.removeLabel(9, 'tower:override', 'writer');
  await quickRun();
  expect(repo.checkOf(9)?.conclusion).toBe('failure');
  expect(await writesOfNextRun({ thorough: false })).toEqual([]);
});

test('the ledger holds no conversation; the scheduled run sees past it; a damaged one is replaced', async () => {
  const { repo, run, quickRun } = await useBusyShop(12);
  const ledger = () => git(repo.gitDir, 'show', 'refs/tower/ledger:ledger-v2.jsonl');
  expect(ledger()).toContain('"comments 1"');
  expect(ledger()).not.toContain('business');

  repo.setCheck(git(repo.gitDir, 'rev-parse', 'ui-team/issue-1009-x'), 'Squad Tower', 'cancelled');
  await run({ thorough: true });
  expect(repo.checkOf(9)?.conclusion).toBe('success');

  git(repo.gitDir, 'update-ref', 'refs/tower/ledger', 'main');
  expect(await quickRun()).toMatchObject({ outcomes: [], failures: [] });
  expect(ledger()).toContain('"comments 1"');
});

test('the two passes of a run share its 80 writes', async () => {
  const { hub, repo, run, propose } = await useShop();
  // Each issue gets its team in the first pass, which changes its pull request's check in the second.
  for (let index = 0; index < 28; index++) {
    const { number } = repo.openIssue({ body: 'Totals are wrong in `server/orders.ts`.' });
    propose(`fix${index}`, { [`server/${index}.ts`]: 'x' }, { body: `Closes #${number}` });
  }
  const { outcomes, again } = await run();
  const made = outcomes.filter(({ status }) => status === 'done');
  expect([made.length, again]).toEqual([80, true]);
  // Only a second pass writes a pull request's check twice.
  expect(made.filter(({ effect }) => effect.kind === 'check').length).toBeGreaterThan(28);
  hub.advanceClock(60_000);
  const rest = await run();
  expect(rest.outcomes).toHaveLength(outcomes.length - made.length);
  expect(rest.again).toBe(false);
});
