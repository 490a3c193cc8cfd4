import { readdir, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../../util/lock.js';
import { removeFolder } from '../../util/scratch.js';
import { DAY_MS } from '../../util/time.js';

const KEPT_UNUSED_MS = 28 * DAY_MS;
/** A mirror, or what an interrupted clone or removal left beside it. */
const OURS = /^([\da-f]{24}\.git)(\.new-\w+)?$/;

/** A mirror that does not exist yet gets its time from the clone. */
export async function markUsed(mirror: string): Promise<void> {
  const now = new Date();
  await utimes(mirror, now, now).catch(() => {});
}

async function ageOf(path: string): Promise<number | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found && Date.now() - found.mtimeMs;
}

async function dropIfUnused(parent: string, name: string): Promise<void> {
  const mirror = OURS.exec(name)?.[1];
  const path = join(parent, name);
  const isUnused = async (): Promise<boolean> => ((await ageOf(path)) ?? 0) > KEPT_UNUSED_MS;
  if (!mirror || !(await isUnused())) return;
  await withLock(join(parent, mirror), async () => {
    if (!(await isUnused())) return;
    // Moved first, so that half a mirror is never taken for a whole one.
    const leaving = join(parent, `${mirror}.new-${Date.now()}`);
    await rename(path, leaving);
    await removeFolder(leaving);
  });
}

/** Looks once a day. It never rejects: what cannot be removed today costs only disk. Call it holding no mirror's lock. */
export async function dropUnusedMirrors(parent: string): Promise<void> {
  const stamp = `${parent}.checked`;
  if (((await ageOf(stamp)) ?? Infinity) < DAY_MS) return;
  const names = await writeFile(stamp, '\n')
    .then(() => readdir(parent))
    .catch(() => []);
  for (const name of names) await dropIfUnused(parent, name).catch(() => {});
}
