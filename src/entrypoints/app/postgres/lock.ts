import type pg from 'pg';
import { SCHEMA } from './database.js';

const PING_MS = 1000;
/** The server frees a silent replica's lock after this long. The replica itself gives up after one missed ping. */
const SILENCE = '30s';

/**
 * Runs `work` while this replica alone holds the repository, and returns false if another holds it.
 * The lock lives as long as its connection, so `lost` is aborted as soon as that is in doubt.
 * `ask` makes the query that tests the connection each second.
 */
export async function whileLocked(
  pool: pg.Pool,
  key: string,
  ask: (client: pg.PoolClient) => Promise<void>,
  work: (lost: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const client = await pool.connect();
  const lost = new AbortController();
  const lose = (error: unknown): void => lost.abort(error);
  let ping: NodeJS.Timeout | undefined;
  let clean = false;
  client.on('error', lose);
  try {
    const { rows } = await client.query<{ held: boolean }>(
      `SELECT set_config('idle_session_timeout', $2, false), pg_try_advisory_lock(hashtextextended($1, 0)) AS held`,
      [`${SCHEMA}:${key}`, SILENCE],
    );
    const held = rows[0]?.held === true;
    if (held) {
      let answered: Promise<unknown> = Promise.resolve();
      ping = setInterval(() => {
        answered = answered.then(() => (lost.signal.aborted ? undefined : ask(client))).catch(lose);
      }, PING_MS);
      await work(lost.signal);
      clearInterval(ping);
      await answered;
      lost.signal.throwIfAborted();
      await client.query('SELECT pg_advisory_unlock_all()');
    }
    clean = true;
    return held;
  } finally {
    clearInterval(ping);
    client.off('error', lose);
    client.release(!clean);
  }
}
