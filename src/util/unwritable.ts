import { existsSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { hasCode, TowerError } from './errors.js';

/** Each with the codes of a system call, and the words of git. What a remote says begins with `remote:` instead. */
const CAUSES = [
  ['the disk is full', ['ENOSPC'], /^(fatal|error): .*(No space left on device|Out of diskspace)/m],
  ['the disk quota is used up', ['EDQUOT'], /^(fatal|error): .*quota exceeded/im],
  ['the disk is read-only', ['EROFS'], /^(fatal|error): .*Read-only file system/m],
  [
    'permission is denied',
    ['EACCES', 'EPERM'],
    /^(fatal|error): (insufficient permission|.*(unable to|could not|cannot) (create|write).*: Permission denied)/im,
  ],
  ['a file is in the way', ['ENOTDIR', 'EEXIST']],
] as const;

/** Why a system call or git could not write, if that is what failed. */
export function writeFault(error: unknown): string | undefined {
  const said = error instanceof Error && 'stderr' in error ? String(error.stderr) : '';
  return CAUSES.find(([, codes, words]) => hasCode(error, ...codes) || words?.test(said))?.[0];
}

/** Runs `use`, and words a failure to write in `folder`, which the environment's `variable` can move. */
export async function writingIn<T>(
  folder: string,
  variable: 'SQUAD_TOWER_CACHE' | 'TMPDIR',
  use: () => Promise<T>,
): Promise<T> {
  try {
    return await use();
  } catch (error) {
    const isMissing = hasCode(error, 'ENOENT') && variable === 'TMPDIR' && !existsSync(folder);
    const cause = isMissing ? 'it does not exist' : writeFault(error);
    // A write to an open file fails without a path.
    const path = error instanceof Error && 'path' in error ? String(error.path) : folder;
    const [failed, ours] = [resolve(path) + sep, resolve(folder) + sep];
    const isParent = error instanceof Error && 'syscall' in error && ours.startsWith(failed);
    if (cause === undefined || !(failed.startsWith(ours) || isParent)) throw error;
    const name = variable === 'TMPDIR' ? 'temporary' : 'cache';
    const setting = variable === 'TMPDIR' && process.platform === 'win32' ? 'TEMP' : variable;
    const remedy = `set ${setting} to a writable folder with free space`;
    throw new TowerError(`cannot write to the ${name} folder ${folder}, because ${cause}: ${remedy}`, { cause: error });
  }
}
