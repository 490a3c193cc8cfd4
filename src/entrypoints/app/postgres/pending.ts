import type pg from 'pg';
import { currentTurn, type Job, keyOf, type QueueStats, type Rerun } from '../queue.js';
import { inTransaction, SCHEMA } from './database.js';

const TABLE = `${SCHEMA}.pending_v1`;
const NEXT_REVISION = `nextval('${SCHEMA}.revision_v1')`;

/** A row that is due, and that pg-boss has not been told of. */
export interface Unsent {
  key: string;
  revision: string;
  followUp: boolean;
  turn: number;
}

export interface Claim {
  job: Job;
  setbacks: number;
  revision: string;
}

const UNSENT = 'key, revision, follow_up AS "followUp", turn';

/**
 * What each repository is owed. pg-boss drops a job while another with its key waits, so its jobs hold only the key.
 * A row changes only after its run has ended, and so outlives a replica that dies.
 */
export class Pending {
  constructor(private readonly pool: pg.Pool) {}

  async add(job: Job): Promise<Unsent[]> {
    // `thorough_again` tells a request made during a run from the one that this run is serving.
    const { rows } = await this.pool.query<Unsent>(
      `INSERT INTO ${TABLE} AS old (key, repo, installation, thorough, follow_up, turn)
       VALUES ($1, $2, $3, $4, $5, greatest($6, (
         SELECT max(turn) + 1 FROM ${TABLE} WHERE installation = $3 AND follow_up = $5 AND due_at <= now())))
       ON CONFLICT (key) DO UPDATE SET
         repo = $2, installation = $3, revision = excluded.revision, sent = false,
         thorough = old.thorough OR $4,
         thorough_again = old.thorough_again OR $4,
         follow_up = old.follow_up OR $5 OR old.due_at > now(),
         turn = CASE WHEN old.due_at > now() OR old.started = old.revision OR ($5 AND NOT old.follow_up)
           THEN excluded.turn ELSE old.turn END,
         due_at = CASE WHEN old.started = old.revision THEN now() ELSE least(old.due_at, now()) END
       RETURNING ${UNSENT}`,
      [keyOf(job), job.repo, job.installationId, job.thorough, job.followUp, currentTurn()],
    );
    return rows;
  }

  async unsent(): Promise<Unsent[]> {
    const due = `SELECT ${UNSENT} FROM ${TABLE} WHERE NOT sent AND due_at <= now() ORDER BY due_at LIMIT 500`;
    return (await this.pool.query<Unsent>(due)).rows;
  }

  async markSent({ key, revision }: Unsent): Promise<void> {
    await this.pool.query(`UPDATE ${TABLE} SET sent = true WHERE key = $1 AND revision = $2`, [key, revision]);
  }

  async sendAgain(key: string): Promise<void> {
    await this.pool.query(`UPDATE ${TABLE} SET sent = false, revision = ${NEXT_REVISION} WHERE key = $1`, [key]);
  }

  /** `undefined` if an earlier run has done what this one was sent for. */
  async begin(key: string): Promise<Claim | undefined> {
    const { rows } = await this.pool.query<Claim>(
      `UPDATE ${TABLE} SET started = revision, thorough_again = false WHERE key = $1 AND due_at <= now()
       RETURNING revision, setbacks, jsonb_build_object(
         'repo', repo, 'installationId', installation, 'thorough', thorough, 'followUp', follow_up) AS job`,
      [key],
    );
    return rows[0];
  }

  async end({ job, revision }: Claim, rerun: Rerun | undefined): Promise<void> {
    const key = keyOf(job);
    await inTransaction(this.pool, async (client) => {
      const { rows } = await client.query<{ revision: string }>(
        `SELECT revision FROM ${TABLE} WHERE key = $1 FOR UPDATE`,
        [key],
      );
      if (rows[0]?.revision !== revision) {
        // A job came meanwhile. It starts before the rerun was due, so it owes a later look.
        await client.query(
          `UPDATE ${TABLE} SET started = NULL, setbacks = $2, thorough = thorough_again OR $3, follow_up = follow_up OR $4
           WHERE key = $1`,
          [key, rerun?.setbacks ?? 0, rerun?.job.thorough ?? false, rerun !== undefined],
        );
      } else if (rerun) {
        const { afterMs, setbacks, job: next } = rerun;
        await client.query(
          `UPDATE ${TABLE} SET started = NULL, sent = false, revision = ${NEXT_REVISION}, setbacks = $2, thorough = $3,
             follow_up = $4, due_at = now() + make_interval(secs => $5), turn = $6
           WHERE key = $1`,
          [key, setbacks, next.thorough, next.followUp, afterMs / 1000, currentTurn() + Math.ceil(afterMs / 1000)],
        );
      } else {
        await client.query(`DELETE FROM ${TABLE} WHERE key = $1`, [key]);
      }
    });
  }

  async stats(): Promise<QueueStats> {
    const waits = 'due_at <= now() AND started IS DISTINCT FROM revision';
    const { rows } = await this.pool.query<QueueStats>(
      `SELECT count(*) FILTER (WHERE ${waits})::int AS waiting, count(started)::int AS running,
         count(*) FILTER (WHERE due_at > now())::int AS delayed,
         coalesce(extract(epoch FROM now() - min(due_at) FILTER (WHERE ${waits})), 0)::float AS "oldestWaitSeconds"
       FROM ${TABLE}`,
    );
    return rows[0] ?? { waiting: 0, running: 0, delayed: 0, oldestWaitSeconds: 0 };
  }
}
