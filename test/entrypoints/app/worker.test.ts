import { expect, test, vi } from 'vitest';
import { createLog } from '../../../src/entrypoints/app/log.js';
import { MemoryQueue } from '../../../src/entrypoints/app/memory-queue.js';
import { Metrics } from '../../../src/entrypoints/app/metrics.js';
import type { Job } from '../../../src/entrypoints/app/queue.js';
import { createWorker } from '../../../src/entrypoints/app/worker.js';
import type { RunReport } from '../../../src/engine/reconcile.js';

const job: Job = { repo: { owner: 'acme', repo: 'shop' }, installationId: 1, thorough: true, followUp: false };

function workerThat(ending: Partial<RunReport> | Error) {
  const lines: string[] = [];
  const renewToken = vi.fn();
  const reconcile = vi.fn(async () => {
    if (ending instanceof Error) throw ending;
    return { repository: 'acme/shop', outcomes: [], failures: [], hints: [], again: false, ...ending };
  });
  const worker = createWorker({
    reconcile,
    installations: {
      connect: async () => ({ apiUrl: 'unused', token: 'unused' }),
      connectTo: async () => undefined,
      renewToken,
    },
    usage: new MemoryQueue(1),
    writesPerMinute: 80,
    cacheFolder: 'unused',
    metrics: new Metrics(new MemoryQueue(1)),
    log: createLog('debug', { write: (line) => void lines.push(line) }),
  });
  const run = (each = job, setbacks = 0) => worker(each, { setbacks, signal: new AbortController().signal });
  return { run, reconcile, renewToken, lines };
}

function refusal(status: number) {
  return Object.assign(new Error('refused'), { status });
}

test("a webhook's run is followed up once", async () => {
  const { run } = workerThat({});
  const rerun = await run({ ...job, followUp: true });
  expect(rerun).toMatchObject({ afterMs: 5000, job: { thorough: false } });
  expect(await run(rerun?.job)).toBeUndefined();
});

test.each([
  ['an error', new Error('no connection')],
  ['failures', { failures: ['#1: no answer'] }],
  ['work left over', { again: true }],
])('after %s the pauses grow, and end', async (_, ending) => {
  const { run } = workerThat(ending);
  const pauses: number[] = [];
  for (let rerun = await run(); rerun; rerun = await run(rerun.job, rerun.setbacks)) {
    expect(rerun.job.thorough).toBe(true);
    pauses.push(rerun.afterMs);
  }
  expect(pauses).toHaveLength(10);
  expect(pauses.slice(0, 9)).toEqual(pauses.slice(0, 9).toSorted((a, b) => a - b));
  expect(pauses.at(-1)).toBeGreaterThanOrEqual(300_000);
});

test('a rate limit holds every repository of that installation, and no other', async () => {
  const { run, reconcile } = workerThat({ retryAt: new Date(Date.now() + 3_600_000) });
  await run();
  const held = await run({ ...job, repo: { owner: 'acme', repo: 'site' } });
  expect(held?.afterMs).toBeGreaterThan(3_000_000);
  expect(reconcile).toHaveBeenCalledTimes(1);
  await run({ ...job, installationId: 2 });
  expect(reconcile).toHaveBeenCalledTimes(2);
});

test('a repository that is gone is not retried', async () => {
  expect(await workerThat(refusal(404)).run()).toBeUndefined();
});

test('a refused token is replaced for the retry', async () => {
  const { run, renewToken } = workerThat(refusal(401));
  expect(await run()).toBeDefined();
  expect(renewToken).toHaveBeenCalledWith(1);
});

test("the log holds neither tokens nor an error's request", async () => {
  const error = new Error('ghs_12_eyJhbGc.eyJpc3M.c2ln-x and eyJhbGc.eyJpc3M.c2ln failed');
  const { run, lines } = workerThat(Object.assign(error, { request: { headers: { authorization: 'Basic abc' } } }));
  await run();
  expect(JSON.parse(lines[0] ?? '').err).toEqual({ message: '[token] and [token] failed' });
});
