import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { unique } from '../../util/collections.js';
import { Git } from '../git/git.js';
import { SETTINGS_FILES } from './file-names.js';

/** The nearest folder at or above `start` that is a clone or holds settings; failing that, `start`. */
export function findRoot(start: string): string {
  for (let folder = start; ; folder = dirname(folder)) {
    if (['.git', ...SETTINGS_FILES].some((mark) => existsSync(join(folder, mark)))) return folder;
    if (dirname(folder) === folder) return start;
  }
}

/** In a clone, tracked files and new ones that are not ignored. In a plain folder, all but installed packages. */
export async function listWorkingFiles(root: string): Promise<string[]> {
  if (!existsSync(join(root, '.git'))) return (await walk(root, '')).sort();
  const git = new Git(root);
  const [known, deleted] = await Promise.all([
    git.fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']),
    git.fields(['ls-files', '-z', '--deleted']),
  ]);
  const gone = new Set(deleted);
  return unique(known.filter((path) => !gone.has(path))).sort();
}

async function walk(root: string, prefix: string): Promise<string[]> {
  const entries = await readdir(join(root, prefix), { withFileTypes: true });
  const found = entries
    .filter(({ name }) => name !== '.git' && name !== 'node_modules')
    .map(async (entry) => (entry.isDirectory() ? walk(root, `${prefix}${entry.name}/`) : [prefix + entry.name]));
  return (await Promise.all(found)).flat();
}
