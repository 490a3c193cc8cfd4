import pg from 'pg';

export const SCHEMA = 'squad_tower';
const TIMEOUT_MS = 4000;

export function connectionOptions(
  url: string,
): Pick<pg.ClientConfig, 'connectionString' | 'application_name' | 'connectionTimeoutMillis'> {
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

export async function createUsageTable(pool: pg.Pool): Promise<void> {
  // One query is one transaction. `IF NOT EXISTS` alone fails when two replicas start together.
  await pool.query(`SELECT pg_advisory_xact_lock(hashtext('${SCHEMA}'), 0);
    CREATE TABLE IF NOT EXISTS ${SCHEMA}.usage_v1 (installation bigint PRIMARY KEY, usage jsonb NOT NULL)`);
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
