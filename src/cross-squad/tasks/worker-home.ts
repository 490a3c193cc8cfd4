import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../../util/digest.js';
import { messageOf, UsageError } from '../../util/errors.js';
import { withLock } from '../../util/lock.js';

const STALE_MS = 5000;
/** Longer than a killed worker's lock lasts, so that a restart needs no second try. */
const PATIENCE_MS = 7000;

interface Owner {
  root: string;
  machine: string;
  stateFolder: string;
}

/** Lends the state folder of one clone and machine to one worker. Not in the cache, which may be deleted. */
export async function withWorkerHome<T>(owner: Owner, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await makeHome(owner);
  const busy = `a worker for ${owner.machine} is already running in ${owner.root}: stop it first, or raise max_concurrent_tasks`;
  // If the lock is lost, the claims still keep two workers off one task.
  return withLock(join(folder, 'worker'), () => use(folder), { staleMs: STALE_MS, patienceMs: PATIENCE_MS, busy });
}

async function makeHome({ root, machine, stateFolder }: Owner): Promise<string> {
  const folder = join(stateFolder, 'task-workers', sha256(`${await realpath(root)}\0${machine.toLowerCase()}`, 24));
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UsageError(`cannot keep results (${messageOf(error)}): set SQUAD_TOWER_STATE to a writable folder`);
  }
  return folder;
}
