import type { Git } from '../git/git.js';
import type { Forge } from './forge.js';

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
