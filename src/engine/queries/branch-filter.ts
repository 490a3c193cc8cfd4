import picomatch from 'picomatch';
import { UsageError } from '../../util/errors.js';
import { branchName } from '../../platform/git/refs.js';

/** As in `git branch --list`, `*` crosses slashes. A glob that starts with `!` leaves branches out. */
export function branchFilter(globs: readonly string[]): (ref: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith('!')).map(matcher);
  const unwanted = globs.filter((glob) => glob.startsWith('!')).map((glob) => matcher(glob.slice(1)));
  return (ref) => (wanted.length === 0 || wanted.some((is) => is(ref))) && !unwanted.some((is) => is(ref));
}

function matcher(glob: string): (ref: string) => boolean {
  const pattern = branchName(glob);
  if (pattern === '') throw new UsageError('--branches needs a glob, such as "squad/*"');
  return picomatch(pattern, { bash: true, dot: true });
}
