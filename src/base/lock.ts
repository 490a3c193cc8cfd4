import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { hasCode, TowerError } from './errors.js';

export interface Locking {
  /** A holder renews its lock every second, so one this old belongs to a process that was killed. */
  staleMs: number;
  patienceMs: number;
  /** What the user is told when someone else still holds it after that. */
  busy: string;
  /** Called if another process takes it over, as after a laptop's sleep, or if it is deleted. */
  onLost?: (error: Error) => void;
}

const PATIENCE_MINUTES = 30;
const RETRY_MS = 100;

/** Takes `path` against every other caller, in any process, and gives the way to release it. Its parent must exist. */
export async function takeLock(path: string, locking: Locking): Promise<() => Promise<void>> {
  const { staleMs: stale, patienceMs, busy, onLost: onCompromised = () => {} } = locking;
  for (const deadline = Date.now() + patienceMs; ; await sleep(RETRY_MS)) {
    try {
      const release = await lock(path, { realpath: false, stale, update: 1000, onCompromised });
      // Releasing fails only when the lock is gone already.
      return () => release().catch(() => {});
    } catch (error) {
      if (!hasCode(error, 'ELOCKED')) throw error;
      if (Date.now() >= deadline) throw new TowerError(busy);
    }
  }
}

/** Runs `use` under the lock. The defaults suit a repository, which git's own locks keep whole if ours is lost. */
export async function withLock<T>(path: string, use: () => Promise<T>, locking?: Locking): Promise<T> {
  const busy = `another squad-tower has used ${path} for ${PATIENCE_MINUTES} minutes: try again later`;
  const release = await takeLock(path, locking ?? { staleMs: 8000, patienceMs: PATIENCE_MINUTES * 60_000, busy });
  try {
    return await use();
  } finally {
    await release();
  }
}
