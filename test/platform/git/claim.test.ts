import { once } from 'node:events';
import { afterEach, expect, test, vi } from 'vitest';
import { ClaimLost, claim, listClaims, readClaim } from '../../../src/platform/git/claim.js';
import { commitAlone } from '../../../src/platform/git/commit.js';
import { Git } from '../../../src/platform/git/git.js';
import { LeaseLost } from '../../../src/platform/git/push.js';
import { git, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

afterEach(() => vi.useRealTimers());

function machines() {
  const remote = scratchFolder();
  git(remote, 'init', '-q', '--bare');
  function machine() {
    const folder = scratchFolder();
    git(folder, 'clone', '-q', remote, '.');
    return new Git(folder);
  }
  return { remote, a: machine(), b: machine() };
}

test('a race has one winner, even among holders of one name at one instant', async () => {
  const { a, b } = machines();
  vi.useFakeTimers({ toFake: ['Date'] });
  const winners = (await Promise.all([a, b, a, b].map((clone) => claim(clone, 'job', 'same')))).filter(Boolean);
  expect(winners).toHaveLength(1);
  await winners[0]?.release();
  await (await claim(b, 'job', 'b'))?.finish();
  expect(await claim(a, 'job', 'a')).toBeUndefined();
  expect(await readClaim(a, 'job')).toMatchObject({ holder: 'b', state: 'finished' });
  expect(await a.lines(['for-each-ref'])).toEqual([]);
});

test('tells held, expired and finished apart, and takes over only what has expired', async () => {
  const { a, b } = machines();
  vi.useFakeTimers({ toFake: ['Date'] });
  const dead = await claim(a, 'Tâche ../1', 'a');
  await (await claim(a, 'done', 'a'))?.finish();
  vi.setSystemTime(Date.now() + 600_000);
  const live = await claim(a, 'tâche ../1', 'a');
  const states = Object.fromEntries((await listClaims(b)).map(({ name, state }) => [name, state]));
  expect(states).toEqual({ 'Tâche ../1': 'expired', 'tâche ../1': 'held', done: 'finished' });
  expect(await claim(b, 'Tâche ../1', 'b', { takeOver: false })).toBeUndefined();
  const heir = await claim(b, 'Tâche ../1', 'b');
  await expect(dead?.finish()).rejects.toThrow(ClaimLost);
  await dead?.release();
  expect(await readClaim(a, 'Tâche ../1')).toMatchObject({ holder: 'b', state: 'held' });
  await Promise.all([live?.release(), heir?.release()]);
});

test('other refs move with the claim or not at all', async () => {
  const { remote, a } = machines();
  const [first, second] = [await commitAlone(a, 'first'), await commitAlone(a, 'second')];
  const ref = 'refs/heads/results';
  const held = await claim(a, 'job', 'a', { also: [{ ref, from: null, to: first }] });
  await expect(claim(a, 'other', 'a', { also: [{ ref, from: null, to: second }] })).rejects.toThrow(LeaseLost);
  await expect(held?.finish([{ ref, from: null, to: second }])).rejects.toThrow(LeaseLost);
  expect(await listClaims(a)).toMatchObject([{ name: 'job', state: 'held' }]);
  await held?.finish([{ ref, from: first, to: second }]);
  expect(git(remote, 'rev-parse', ref)).toBe(second);
});

test('a heartbeat renews the lease, and finds out when it is gone', async () => {
  const { a, b, remote } = machines();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const held = await claim(a, 'job', 'a');
  const before = await readClaim(b, 'job');
  if (!held || !before) throw new Error('not claimed');
  vi.advanceTimersByTime(60_000);
  let after = before;
  while (after.sha === before.sha) after = (await readClaim(b, 'job')) ?? before;
  expect(after.renewedAt > before.renewedAt).toBe(true);
  git(remote, 'update-ref', '-d', after.ref);
  const lost = once(held.lost, 'abort');
  vi.advanceTimersByTime(60_000);
  await lost;
  expect(held.lost.reason).toBeInstanceOf(ClaimLost);
});

test('a repository without a remote holds its own claims', async () => {
  const alone = new Git(TestRepository.create(scratchFolder()).folder);
  const held = await claim(alone, 'job', 'a');
  expect(await claim(alone, 'job', 'b')).toBeUndefined();
  await held?.finish();
  expect(await listClaims(alone)).toMatchObject([{ state: 'finished' }]);
});
