import type { Git } from '../git/git.js';
import { absentIf } from './errors.js';
import type { Forge } from './forge.js';
import { onSameForge, parseRepoName } from './repo-name.js';

/** Where a capability reads what only it needs, before it calls its pure rules. */
export interface Sources {
  forge: Forge;
  /** The mirror. */
  git: Git;
  /** Another repository, by `owner/name`. `undefined` when this entry point has no credentials for it. */
  elsewhere: (repository: string) => Promise<Forge | undefined>;
  /** True on the scheduled run and in a terminal: the time for costly or unhurried work. */
  thorough: boolean;
}

/** How many reads one capability has under way at once. */
export const READS_AT_ONCE = { concurrency: 8 } as const;

/** Another repository, to read from. Any token may read what is public, so credentials are asked for only if needed. */
export async function readerOf(repository: string, { forge, elsewhere }: Sources): Promise<Forge | undefined> {
  const name = parseRepoName(repository);
  if (!onSameForge(name, forge.name)) return undefined;
  const sibling = forge.sibling(name);
  const seen = await sibling.repository().catch(absentIf('forbidden', 'missing'));
  return seen?.visibility === 'public' ? sibling : elsewhere(repository);
}
