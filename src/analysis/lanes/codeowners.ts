import picomatch from 'picomatch';
import type { Files } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import { foldersAbove } from '../../util/paths.js';
import type { PathTest } from './scope.js';

/** In the order that GitHub looks. */
const LOCATIONS = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

export interface CodeownersRule {
  pattern: string;
  /** As written: `@login`, `@org/team` or an address. */
  owners: string[];
  matches: PathTest;
}

export async function readCodeowners(files: Files): Promise<CodeownersRule[]> {
  let text: string | undefined;
  for (const location of LOCATIONS) text ??= await files.read(location, limits.markdownBytes);
  return (text ?? '').split('\n').flatMap((line) => {
    const [written, ...owners] = line.replace(/(^|\s)#.*/s, '').match(/(?:\\.|\S)+/g) ?? [];
    const pattern = written?.replace(/\\(.)/g, '$1');
    return pattern ? { pattern, owners, matches: patternTest(pattern) } : [];
  });
}

/** Unlike a lane's entry, a name without a slash applies at any depth, and `docs/*` stops at the folder's own files. */
function patternTest(pattern: string): PathTest {
  const glob = pattern.replace(/^\/|\/$/g, '').replace(/[()|+"[\]{}]/g, '\\$&') || '**';
  const options = { dot: true, nonegate: true, noextglob: true, windows: false };
  const matches = picomatch(pattern.slice(0, -1).includes('/') ? glob : `**/${glob}`, options);
  return (path) =>
    (!pattern.endsWith('/') && matches(path)) ||
    (!pattern.endsWith('/*') && foldersAbove(path).some((it) => matches(it)));
}

/** The logins in the last rule that fits a path. GitHub's teams are left out: we may not ask who is in them. */
export function codeownerFinder(rules: readonly CodeownersRule[]): (path: string) => string[] {
  return (path) =>
    rules.findLast(({ matches }) => matches(path))?.owners.flatMap((it) => /^@([\w-]+)$/.exec(it)?.[1] ?? []) ?? [];
}
