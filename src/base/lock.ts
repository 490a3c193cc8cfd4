import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { hasCode, TowerError } from './errors.js';

/** A holder renews its lock every second, so one this old belongs to a process that was killed. */
const STALE_MS = 8000;
const PATIENCE_MS = 30 * 60_000;

/** Runs `use` while no other caller, in any process, holds `path`. Its parent folder must exist. */
export async function withLock<T>(path: string, use: () => Promise<T>): Promise<T> {
  const release = await acquire(path);
  try {
    return await use();
  } finally {
    // It fails only when the lock is gone already, as after the cache was deleted.
    await release().catch(() => {});
  }
}

async function acquire(path: string): Promise<() => Promise<void>> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    try {
      // By default a lost lock ends the process. Git's own locks still keep the repository whole.
      return await lock(path, { realpath: false, stale: STALE_MS, update: 1000, onCompromised: () => {} });
    } catch (error) {
      if (!hasCode(error, 'ELOCKED')) throw error;
      await sleep(100);
    }
  }
  throw new TowerError(`another squad-tower has used ${path} for ${PATIENCE_MS / 60_000} minutes: try again later`);
}
