import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { hasCode, messageOf, TowerError, UsageError } from '../../../util/errors.js';
import { type Job, priorityOf, type Queue, type QueueStats, type Worker } from '../queue.js';
import { noUsage, type Usage } from '../usage.js';
import { connectionOptions, createPool, createTables, inTransaction, SCHEMA } from './database.js';
import { whileLocked } from './lock.js';
import { Pending, type Unsent } from './pending.js';

const QUEUE = 'reconcile-v1';
const TICK_MS = 500;
const COMPLAINT_INTERVAL_MS = 10_000;
/** A wrong user or password, a missing database, and a missing privilege. Waiting mends none of them. */
const REFUSALS = ['28000', '28P01', '3D000', '42501'];

/** A queue that replicas share. pg-boss hands out the work and takes it back from a replica that has died. */
export class PostgresQueue implements Queue {
  readonly #stopping = new AbortController();
  readonly #runs = new Set<Promise<void>>();
  readonly #pool: pg.Pool;
  /** Apart from the other pool, so that a flood of webhooks cannot keep a run from its lock. */
  readonly #locks: pg.Pool;
  readonly #pending: Pending;
  #boss: PgBoss | undefined;
  #workers: string[] = [];
  #loop: Promise<void> | undefined;
  #complainedAt = 0;

  constructor(
    private readonly url: string,
    private readonly concurrency: number,
    private readonly log: Logger,
  ) {
    this.#pool = createPool(url, 5);
    this.#locks = createPool(url, concurrency);
    this.#pending = new Pending(this.#pool);
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Only a refusal stops the start. While the database is down, the server runs and keeps trying. */
  async open(): Promise<this> {
    try {
      await this.#connect();
    } catch (error) {
      if (!REFUSALS.some((code) => hasCode(error, code))) this.#complain(error);
      else {
        await this.stop();
        throw new UsageError(`PostgreSQL refused DATABASE_URL: ${messageOf(error)}`);
      }
    }
    return this;
  }

  async add(job: Job): Promise<void> {
    if (this.#stopping.signal.aborted) throw new TowerError('the server is stopping');
    await this.#send(await this.#pending.add(job));
  }

  async start(worker: Worker): Promise<void> {
    this.#loop = this.#keepGoing(worker);
  }

  async ready(): Promise<boolean> {
    if (!this.#boss) return false;
    return this.#pool.query('SELECT 1').then(
      () => true,
      () => false,
    );
  }

  stats(): Promise<QueueStats> {
    return this.#pending.stats();
  }

  withUsage<T>(installationId: number, change: (usage: Usage) => T): Promise<T> {
    return inTransaction(this.#pool, async (client) => {
      // The update changes nothing, but it locks the row and returns it.
      const { rows } = await client.query<{ usage: Usage }>(
        `INSERT INTO ${SCHEMA}.usage_v1 VALUES ($1, $2)
         ON CONFLICT (installation) DO UPDATE SET installation = $1 RETURNING usage`,
        [installationId, noUsage()],
      );
      const usage = rows[0]?.usage ?? noUsage();
      const result = change(usage);
      await client.query(`UPDATE ${SCHEMA}.usage_v1 SET usage = $2 WHERE installation = $1`, [installationId, usage]);
      return result;
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#loop;
    await this.#boss?.stop().catch((error: unknown) => this.#complain(error));
    await Promise.allSettled(this.#runs);
    await Promise.all([this.#pool.end(), this.#locks.end()]);
  }

  async #connect(): Promise<PgBoss> {
    const { connectionTimeoutMillis, application_name } = connectionOptions(this.url);
    // pg-boss hands these on to `pg`. Without a timeout, a silent connection would hold a worker for ever.
    const driver = { connectionTimeoutMillis, application_name, query_timeout: 30_000 };
    const boss = new PgBoss({
      connectionString: this.url,
      ...driver,
      schema: SCHEMA,
      max: 5,
      schedule: false,
      useListenNotify: true,
      superviseIntervalSeconds: 2,
      monitorIntervalSeconds: 2,
    });
    boss.on('error', (error) => this.#complain(error));
    try {
      await boss.start();
      await createTables(this.#pool);
      await boss.createQueue(QUEUE, {
        policy: 'stately',
        notify: true,
        heartbeatSeconds: 10,
        expireInSeconds: 6 * 3600,
        retryLimit: 1000,
        retryDelay: 1,
        deleteAfterSeconds: 600,
      });
    } catch (error) {
      await boss.stop({ graceful: false }).catch(() => undefined);
      throw error;
    }
    this.#boss = boss;
    return boss;
  }

  /** Connects, hires the workers, and sends the reruns that have come due. What fails is tried at the next tick. */
  async #keepGoing(worker: Worker): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      try {
        const boss = this.#boss ?? (await this.#connect());
        while (this.#workers.length < this.concurrency) this.#workers.push(await this.#hire(boss, worker));
        await this.#send(await this.#pending.unsent());
      } catch (error) {
        this.#complain(error);
      }
      await sleep(TICK_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  async #hire(boss: PgBoss, worker: Worker): Promise<string> {
    const polling = { pollingIntervalSeconds: 1, notifyPollingIntervalSeconds: 1 };
    const id = await boss.work<{ key: string }>(QUEUE, polling, async ([job]) => {
      if (!job) return;
      const run = this.#run(job.data.key, worker, job.signal);
      this.#runs.add(run);
      try {
        await run;
      } catch (error) {
        this.#complain(error);
        throw error;
      } finally {
        this.#runs.delete(run);
        // Otherwise the worker would rest for a polling interval between two jobs.
        boss.notifyWorker(id);
      }
    });
    return id;
  }

  async #send(rows: Unsent[]): Promise<void> {
    const boss = this.#boss;
    if (!boss) throw new TowerError('the database has not answered yet');
    for (const row of rows) {
      const options = { singletonKey: row.key, priority: priorityOf(row.followUp, row.turn) };
      const id = await boss.send(QUEUE, { key: row.key }, options);
      // An event also lifts a repository out of the line that the timer put it in.
      if (!id && row.followUp) await boss.update(QUEUE, undefined, options);
      await this.#pending.markSent(row);
    }
  }

  async #run(key: string, worker: Worker, revoked: AbortSignal): Promise<void> {
    const ran = await whileLocked(this.#locks, key, async (lost) => {
      const claim = await this.#pending.begin(key);
      if (!claim) return;
      const signal = AbortSignal.any([lost, revoked, this.#stopping.signal]);
      const rerun = await worker(claim.job, { setbacks: claim.setbacks, signal });
      // Failing the job keeps what is owed, and pg-boss hands it out again.
      lost.throwIfAborted();
      await this.#pending.end(claim, signal.aborted ? { job: claim.job, afterMs: 0, setbacks: claim.setbacks } : rerun);
    });
    if (!ran) await this.#pending.sendAgain(key);
  }

  /** An outage fails every poll of every worker. */
  #complain(error: unknown): void {
    if (Date.now() - this.#complainedAt < COMPLAINT_INTERVAL_MS) return;
    this.#complainedAt = Date.now();
    this.log.error({ err: error }, 'the database failed');
  }
}
