import { z } from 'zod';
import { commitAlone } from '../../platform/git/commit.js';
import type { Git } from '../../platform/git/git.js';
import { LeaseLost, pushLeased } from '../../platform/git/push.js';
import { listRefs } from '../../platform/git/remote.js';
import { readRecords, storeOf } from '../../platform/git/side-refs.js';
import type { Home } from '../../util/environment.js';
import type { Squad } from '../types.js';
import { storeOfSquad } from './stores.js';

/** One ref for all of a squad's workers, so that machines that come and go leave nothing behind. */
const PRESENCE = 'refs/tower/workers/v1/latest';

const sighting = z.object({ holder: z.string(), seenAt: z.iso.datetime() });

/** Tells senders that a worker is alive now. `git` is the worker's clone, as for `claim`. */
export async function announceWorker(git: Git, holder: string): Promise<void> {
  const store = await storeOf(git);
  const from = (await listRefs(store, [PRESENCE])).get(PRESENCE) ?? null;
  const to = await commitAlone(git, JSON.stringify({ holder, seenAt: new Date().toISOString() }));
  try {
    await pushLeased(store.git, [{ ref: PRESENCE, from, to }], store.remote);
  } catch (error) {
    // Another worker has just said the same.
    if (!(error instanceof LeaseLost)) throw error;
  }
}

/** `undefined` when none has ever run. Throws when the squad cannot be reached. */
export async function lastWorker(squad: Squad, home: Home): Promise<{ holder: string; seenAt: Date } | undefined> {
  const [found] = await readRecords(await storeOfSquad(squad, home), PRESENCE, sighting);
  return found?.value && { holder: found.value.holder, seenAt: new Date(found.value.seenAt) };
}
