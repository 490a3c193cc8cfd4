import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createLog } from '../../../src/entrypoints/app/log.js';
import { PostgresQueue } from '../../../src/entrypoints/app/postgres/postgres-queue.js';
import type { Job } from '../../../src/entrypoints/app/queue.js';
import { Allowance } from '../../../src/entrypoints/app/usage.js';
import { eventually } from '../../support/app.js';
import { hasPostgres, startPostgres } from '../../support/postgres.js';

function job(repo: string, rest: Partial<Job> = {}): Job {
  return { repo: { owner: 'acme', repo }, installationId: 1, thorough: false, followUp: false, ...rest };
}

describe.skipIf(!hasPostgres)('the queue on PostgreSQL', () => {
  let cluster: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    cluster = await startPostgres();
  });
  afterAll(() => cluster.stop());

  async function sql(text: string) {
    const client = new pg.Client(cluster.url);
    await client.connect();
    await client.query(text).finally(() => client.end());
  }

  async function replica(concurrency = 2, url = cluster.url) {
    const queue = await new PostgresQueue(url, concurrency, createLog('silent')).open();
    onTestFinished(() => queue.stop());
    return queue;
  }

  function drained(queue: PostgresQueue) {
    return eventually(async () => expect(await queue.stats()).toMatchObject({ waiting: 0, running: 0, delayed: 0 }));
  }

  test('jobs that come during a run become one more run on either replica, and keep their flags', async () => {
    const [one, two] = await Promise.all([replica(), replica()]);
    const seen: Job[] = [];
    let release = () => {};
    const gate = new Promise<void>((resolve) => (release = resolve));
    for (const queue of [one, two]) {
      await queue.start(async (each) => {
        seen.push(each);
        await gate;
        return undefined;
      });
    }
    await one.add(job('shop'));
    await eventually(() => expect(seen).toHaveLength(1));
    for (const flags of [{}, { thorough: true }, { followUp: true }, {}]) await two.add(job('Shop', flags));
    await two.add(job('other'));
    await eventually(() => expect(seen.map(({ repo }) => repo.repo)).toEqual(['shop', 'other']));
    expect(await one.stats()).toMatchObject({ waiting: 1, running: 2 });
    release();
    await drained(one);
    expect(seen.slice(2)).toEqual([job('Shop', { thorough: true, followUp: true })]);
  });

  test('a run hears of an event that another replica received', async () => {
    const [one, two] = await Promise.all([replica(), replica()]);
    const signals: (AbortSignal | undefined)[] = [];
    await one.start(async (_, { signal, overtaken }) => {
      if (signals.push(overtaken) === 1) await once(AbortSignal.any([signal, overtaken ?? signal]), 'abort');
      return undefined;
    });
    await one.add(job('shop', { followUp: true }));
    await eventually(() => expect(signals).toHaveLength(1));
    await two.add(job('Shop', { followUp: true }));
    await drained(one);
    expect(signals.map((it) => it?.aborted)).toEqual([true, false]);
  });

  test("a delayed rerun does not hold back a webhook's run, which inherits it", async () => {
    const queue = await replica();
    const seen: [Job, number][] = [];
    await queue.start(async (each, { setbacks }) => {
      seen.push([each, setbacks]);
      return seen.length < 3 ? { job: each, afterMs: seen.length === 1 ? 3_600_000 : 1, setbacks: 4 } : undefined;
    });
    await queue.add(job('shop', { thorough: true }));
    await eventually(async () => expect((await queue.stats()).delayed).toBe(1));
    await queue.add(job('shop', { followUp: true }));
    await drained(queue);
    const inherited = [job('shop', { thorough: true, followUp: true }), 4];
    expect(seen.slice(1)).toEqual([inherited, inherited]);
  });

  test('events go before scheduled runs, and a flood does not starve another installation', async () => {
    const queue = await replica(1);
    for (const name of ['timer', 'lifted']) await queue.add(job(name));
    for (let n = 0; n < 40; n += 1) await queue.add(job(`flood${n}`, { followUp: true }));
    await queue.add(job('lifted', { followUp: true }));
    await queue.add(job('quiet', { installationId: 2, followUp: true }));
    const seen: string[] = [];
    await queue.start(async ({ repo }) => void seen.push(repo.repo));
    await drained(queue);
    expect(seen.indexOf('quiet')).toBeLessThan(30);
    expect(seen.slice(-2)).toEqual(['lifted', 'timer']);
  });

  /** Its first run goes on until it is aborted. */
  function stuckOnce() {
    const steps: string[] = [];
    async function worker(each: Job, { signal }: { signal: AbortSignal }) {
      steps.push(each.thorough ? 'thorough' : 'quick');
      if (steps.length > 1) return undefined;
      await once(signal, 'abort');
      steps.push('aborted');
      return undefined;
    }
    return { steps, worker };
  }

  test('a run whose lock is lost is aborted, and made again', async () => {
    const queue = await replica();
    const { steps, worker } = stuckOnce();
    await queue.start(worker);
    await queue.add(job('shop', { thorough: true }));
    await eventually(() => expect(steps).toHaveLength(1));
    await sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1");
    await drained(queue);
    expect(steps).toEqual(['thorough', 'aborted', 'thorough']);
  });

  test('a replica whose network goes silent stops before another takes over', async () => {
    const sockets: Socket[] = [];
    let silent = false;
    const proxy = createServer((near) => {
      sockets.push(near.on('error', () => {}));
      if (silent) return;
      const far = connect(Number(new URL(cluster.url).port), '127.0.0.1').on('error', () => {});
      sockets.push(far);
      near.pipe(far).pipe(near);
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    const cutOff = await replica(1, cluster.url.replace(/:\d+\//, `:${(proxy.address() as AddressInfo).port}/`));
    const healthy = await replica();
    const { steps, worker } = stuckOnce();
    await cutOff.start(worker);
    await cutOff.add(job('shop', { thorough: true }));
    await eventually(() => expect(steps).toHaveLength(1));
    await healthy.start(worker);
    silent = true;
    for (const socket of sockets) socket.unpipe();
    await eventually(() => expect(steps).toHaveLength(2));
    proxy.close();
    for (const socket of sockets) socket.destroy();
    await drained(healthy);
    expect(steps).toEqual(['thorough', 'aborted', 'thorough']);
  });

  test('the work that version 0.1.0 left waiting, running or delayed is kept', async () => {
    await sql(readFileSync(new URL('pending-0.1.0.sql', import.meta.url), 'utf8'));
    const queue = await replica();
    const seen: [Job, number][] = [];
    await queue.start(async (each, { setbacks }) => void seen.push([each, setbacks]));
    await eventually(async () => expect(await queue.stats()).toMatchObject({ waiting: 0, running: 0, delayed: 1 }));
    await queue.add(job('delayed'));
    await drained(queue);
    expect(seen.toSorted(([a], [b]) => a.repo.repo.localeCompare(b.repo.repo))).toEqual([
      [job('delayed', { thorough: true, followUp: true }), 4],
      [job('running', { thorough: true }), 0],
      [job('Waiting', { installationId: 2, followUp: true }), 0],
    ]);
  });

  test("replicas share an installation's rate limit and its writes", async () => {
    const [one, two] = [await replica(), await replica()];
    const busy = new Allowance(one, 7, 80);
    await busy.begin(true);
    for (let n = 0; n < 45; n += 1) busy.wrote();
    await busy.end();
    expect(await new Allowance(two, 7, 80).begin(false)).toBe('later');
    const until = new Date(Date.now() + 3_600_000);
    await new Allowance(one, 8, 80).end(until);
    expect(await new Allowance(two, 8, 80).begin(true)).toEqual(until);
    expect(await new Allowance(two, 9, 80).begin(false)).toBe('now');
  });
});
