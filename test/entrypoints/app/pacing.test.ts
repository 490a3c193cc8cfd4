import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createLog } from '../../../src/entrypoints/app/log.js';
import { MemoryQueue } from '../../../src/entrypoints/app/memory-queue.js';
import { Metrics } from '../../../src/entrypoints/app/metrics.js';
import { Rounds } from '../../../src/entrypoints/app/rounds.js';
import { createWorker } from '../../../src/entrypoints/app/worker.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A queue whose runs make the writes that their repository is owed, one every 100 ms. */
async function writers(concurrency = 4) {
  const queue = new MemoryQueue(concurrency);
  const owed = new Map<string, number>();
  const writes: { repo: string; at: number }[] = [];
  const lines: string[] = [];
  await queue.start(
    createWorker({
      async reconcile({ connection, repo: { repo }, signal }) {
        while (owed.get(repo) && !signal?.aborted) {
          await new Promise((resolve) => setTimeout(resolve, 100));
          owed.set(repo, (owed.get(repo) ?? 0) - 1);
          writes.push({ repo, at: Date.now() });
          connection.onReply?.({ method: 'POST', status: 201 });
          await new Promise((resolve) => setTimeout(resolve, 1));
        }
        return {
          repository: repo,
          outcomes: [],
          failures: [],
          hints: ['grant Checks'],
          again: Boolean(owed.get(repo)),
        };
      },
      installations: {
        connect: async () => ({ apiUrl: 'unused', token: 'unused' }),
        connectTo: async () => undefined,
        renewToken() {},
      },
      usage: queue,
      writesPerMinute: 80,
      cacheFolder: 'unused',
      metrics: new Metrics(queue),
      log: createLog('warn', { write: (line) => void lines.push(line) }),
    }),
  );
  function push(repo: string, count: number, installationId = 1) {
    owed.set(repo, (owed.get(repo) ?? 0) + count);
    return queue.add({ repo: { owner: 'acme', repo }, installationId, thorough: false, followUp: true });
  }
  return { push, writes, lines };
}

test.each([1, 4, 64])('a sustained flood stays within 80 writes a minute and ends, %i runs at once', async (runs) => {
  const { push, writes } = await writers(runs);
  for (let n = 0; n < 300; n += 1) {
    await push(`repo${n % 50}`, 4);
    await vi.advanceTimersByTimeAsync(500);
  }
  await vi.advanceTimersByTimeAsync(30 * 60_000);
  expect(writes).toHaveLength(1200);
  const inAMinute = writes.map(({ at }) => writes.filter((other) => other.at >= at && other.at < at + 60_000).length);
  expect(Math.max(...inAMinute)).toBeLessThanOrEqual(80);
});

test("a backlog of writes does not delay a push's check, in that repository or another", async () => {
  const { push, writes } = await writers();
  await push('huge', 1000);
  await vi.advanceTimersByTimeAsync(20_000);
  writes.length = 0;
  await push('small', 1);
  await push('huge', 1);
  await vi.advanceTimersByTimeAsync(150);
  expect(writes.map(({ repo }) => repo)).toEqual(['small', 'huge']);
});

test("one installation's flood does not starve another", async () => {
  const { push, writes } = await writers(1);
  for (let n = 0; n < 30; n += 1) await push(`repo${n}`, 1);
  await push('quiet', 1, 2);
  await vi.advanceTimersByTimeAsync(350);
  expect(writes.map(({ repo }) => repo)).toContain('quiet');
});

test("a repository's hint is logged once", async () => {
  const { push, lines } = await writers();
  await push('shop', 1);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ repository: 'acme/shop', hint: 'grant Checks' }]);
});

test('three replicas make one round an interval, and go on when one stops', async () => {
  const repositories = vi.fn(async () => []);
  const installations = { login: async () => 'bot', active: async () => [1], repositories, renewToken() {} };
  const shared = { installations, queue: new MemoryQueue(1), intervalMs: 60_000, log: createLog('silent') };
  const replicas = [new Rounds(shared), new Rounds(shared), new Rounds(shared)];
  for (const rounds of replicas) {
    rounds.begin();
    await vi.advanceTimersByTimeAsync(1000);
  }
  await vi.advanceTimersByTimeAsync(600_000);
  expect(repositories).toHaveBeenCalledTimes(3 + 10);
  replicas[2]?.stop();
  await vi.advanceTimersByTimeAsync(600_000);
  expect(repositories).toHaveBeenCalledTimes(3 + 10 + 9);
});
