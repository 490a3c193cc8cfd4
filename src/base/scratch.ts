import { rmSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onExit } from 'signal-exit';

/** On Windows a file cannot be deleted in the moment after its last reader has ended. */
const WHOLLY = { recursive: true, force: true, maxRetries: 3 };

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, WHOLLY);
}

/** A private folder that is also removed when Ctrl-C ends the process first. */
export async function makeScratchFolder(): Promise<{ folder: string; remove: () => Promise<void> }> {
  const folder = await mkdtemp(join(resolve(tmpdir()), 'squad-tower-'));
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
    return await use(folder);
  } finally {
    await remove();
  }
}
