import { rmSync } from 'node:fs';
import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onExit } from 'signal-exit';
import { fateOf, processMark } from './process-mark.js';
import { DAY_MS } from './time.js';
import { writingIn } from './unwritable.js';

const PREFIX = 'squad-tower-scratch-';
/** For a folder whose process cannot be seen from here, as one in another container. */
const KEPT_UNTOUCHED_MS = 7 * DAY_MS;
const tidied = new Set<string>();

/** On Windows a file cannot be deleted in the moment after its last reader has ended. */
const WHOLLY = { recursive: true, force: true, maxRetries: 3 };

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, WHOLLY);
}

async function removeIfAbandoned(parent: string, name: string): Promise<void> {
  const stats = await lstat(join(parent, name));
  if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return;
  const idleMs = Date.now() - stats.mtimeMs;
  const fate = fateOf(name.slice(PREFIX.length), idleMs);
  if (fate === 'ended' || (fate === 'unknown' && idleMs > KEPT_UNTOUCHED_MS)) await removeFolder(join(parent, name));
}

/** Removes what killed processes left, once in a process. What cannot be removed now costs only disk. */
async function tidy(parent: string): Promise<void> {
  if (tidied.has(parent)) return;
  tidied.add(parent);
  const names = (await readdir(parent).catch(() => [])).filter((name) => name.startsWith(PREFIX));
  await Promise.allSettled(names.map((name) => removeIfAbandoned(parent, name)));
}

/** A private folder that is also removed when Ctrl-C ends the process first, and by the next process after a kill. */
export async function makeScratchFolder(): Promise<{ folder: string; remove: () => Promise<void> }> {
  const parent = resolve(tmpdir());
  await tidy(parent);
  const folder = await writingIn(parent, 'TMPDIR', () => mkdtemp(join(parent, PREFIX + processMark())));
  const forgetExit = onExit(() => {
    try {
      rmSync(folder, WHOLLY);
    } catch {
      // A child may still be writing there. Throwing would skip the exit hooks that end it.
    }
  });
  return { folder, remove: () => removeFolder(folder).finally(forgetExit) };
}

export async function withScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const { folder, remove } = await makeScratchFolder();
  try {
    return await writingIn(folder, 'TMPDIR', () => use(folder));
  } finally {
    await remove();
  }
}
