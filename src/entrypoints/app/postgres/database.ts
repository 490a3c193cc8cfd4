import pg from 'pg';

export const SCHEMA = 'squad_tower';
const TIMEOUT_MS = 4000;

/** A change to these tables takes a new suffix, so that replicas of two versions can overlap. */
const TABLES = `
  CREATE SEQUENCE IF NOT EXISTS ${SCHEMA}.revision_v1;
  CREATE TABLE IF NOT EXISTS ${SCHEMA}.pending_v1 (
    key text PRIMARY KEY,
    repo jsonb NOT NULL,
    installation bigint NOT NULL,
    thorough boolean NOT NULL,
    thorough_again boolean NOT NULL DEFAULT false,
    follow_up boolean NOT NULL,
    turn integer NOT NULL,
    setbacks integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now(),
    revision bigint NOT NULL DEFAULT nextval('${SCHEMA}.revision_v1'),
    started bigint,
    sent boolean NOT NULL DEFAULT false
  );
  CREATE INDEX IF NOT EXISTS pending_v1_turn ON ${SCHEMA}.pending_v1 (installation, follow_up, turn);
  CREATE INDEX IF NOT EXISTS pending_v1_unsent ON ${SCHEMA}.pending_v1 (due_at) WHERE NOT sent;
  CREATE TABLE IF NOT EXISTS ${SCHEMA}.usage_v1 (installation bigint PRIMARY KEY, usage jsonb NOT NULL)`;

export function connectionOptions(url: string): pg.ClientConfig {
  return { connectionString: url, application_name: 'squad-tower', connectionTimeoutMillis: TIMEOUT_MS };
}

export function createPool(url: string, max: number): pg.Pool {
  const pool = new pg.Pool({
    ...connectionOptions(url),
    max,
    query_timeout: TIMEOUT_MS,
    // A replica that was cut off must not keep a row locked.
    idle_in_transaction_session_timeout: 10_000,
  });
  // A broken connection leaves the pool, and the query that needed it reports the cause.
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}

function ignore(): void {}

export async function createTables(pool: pg.Pool): Promise<void> {
  // One query is one transaction. `IF NOT EXISTS` alone fails when two replicas start together.
  await pool.query(`SELECT pg_advisory_xact_lock(hashtext('${SCHEMA}'), 0); ${TABLES}`);
}

export async function inTransaction<T>(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    const result = await work(client);
    await client.query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, also when it no longer answers.
    client.release(true);
    throw error;
  }
}
