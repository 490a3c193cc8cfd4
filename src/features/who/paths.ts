import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../../util/errors.js';

/** What the user typed, as git spells it: from the top of the repository, which is `.`. */
export function repositoryPath(typed: string, cwd: string, root: string): string {
  if (typed.trim() === '' || typed.includes('\0')) {
    throw new UsageError(`"${typed}" is not a path: name a file or a folder, or "." for the current folder`);
  }
  const absolute = resolve(realPath(cwd), typed.replaceAll('\\', '/'));
  // A link is a file of its own to git, so it is followed only when it lies outside and may lead in.
  const isLink = existsSync(absolute) && lstatSync(absolute).isSymbolicLink();
  const spellings = [...(isLink ? [join(realPath(dirname(absolute)), basename(absolute))] : []), realPath(absolute)];
  const top = realPath(root);
  const inside = [...spellings, absolute]
    .map((path) => relative(top, path))
    .find((path) => path.split(sep)[0] !== '..' && !isAbsolute(path));
  if (inside === undefined) throw new UsageError(`${typed} is outside the repository: name a path in ${root}`);
  return inside.split(sep).join('/') || '.';
}

/** Follows links, and takes the disk's letter case, as far as the path exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}
