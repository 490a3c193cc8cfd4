import { z } from 'zod';
import { commitAlone } from '../../platform/git/commit.js';
import type { Git } from '../../platform/git/git.js';
import { pushLeased, retryLostRaces } from '../../platform/git/push.js';
import { readRecords, storeOf } from '../../platform/git/side-refs.js';
import type { Home } from '../../util/environment.js';
import { MINUTE_MS, since } from '../../util/time.js';
import type { Squad } from '../types.js';
import { storeOfSquad } from './stores.js';

/** One ref for all of a squad's workers, so that machines that come and go leave nothing behind. */
const PRESENCE = 'refs/tower/workers/v1/latest';

const sighting = z.object({ holder: z.string(), seenAt: z.iso.datetime() });
/** The worker that was seen last, and the others, which take its place when it stops. */
const presence = sighting.extend({ others: z.array(sighting).default([]) });

export function isAlive(seenAt: string | Date): boolean {
  return since(seenAt, new Date()) <= 15 * MINUTE_MS;
}

async function record(git: Git, holder: string, own: z.infer<typeof sighting>[]): Promise<void> {
  const store = await storeOf(git);
  await retryLostRaces('The list of workers', async () => {
    const [found] = await readRecords(store, PRESENCE, presence);
    const known = found?.value ? [sighting.parse(found.value), ...found.value.others] : [];
    const [latest, ...others] = [...own, ...known.filter((it) => it.holder !== holder && isAlive(it.seenAt))];
    const to = latest ? await commitAlone(git, JSON.stringify({ ...latest, others })) : null;
    if (found || to) await pushLeased(store.git, [{ ref: PRESENCE, from: found?.sha ?? null, to }], store.remote);
  });
}

/** Tells senders that a worker is alive now. `git` is the worker's clone, as for `claim`. */
export function announceWorker(git: Git, holder: string): Promise<void> {
  return record(git, holder, [{ holder, seenAt: new Date().toISOString() }]);
}

export function withdrawWorker(git: Git, holder: string): Promise<void> {
  return record(git, holder, []);
}

/** `undefined` when none has run, or all have stopped. Throws when the squad cannot be reached. */
export async function lastWorker(squad: Squad, home: Home): Promise<{ holder: string; seenAt: Date } | undefined> {
  const [found] = await readRecords(await storeOfSquad(squad, home), PRESENCE, sighting);
  return found?.value && { holder: found.value.holder, seenAt: new Date(found.value.seenAt) };
}
