import type { Git } from '../../platform/git/git.js';
import { readCommittedOn } from '../../platform/git/reflog.js';

/**
 * The refs of the branches that never had a commit of their own: the tip is on the base's own line, where no merge
 * brought it, and the clone's log, if it has one, shows no commit on the branch.
 */
export async function emptyAmong(
  git: Git,
  baseSha: string,
  changes: readonly { ref: string; sha: string; files: readonly string[] }[],
  clone?: Git,
): Promise<Set<string>> {
  const bare = changes.filter(({ files }) => files.length === 0);
  if (bare.length === 0) return new Set();
  const [line, committedOn] = await Promise.all([
    git.lines(['rev-list', '--first-parent', baseSha]).then((commits) => new Set(commits)),
    clone && readCommittedOn(clone),
  ]);
  return new Set(bare.filter(({ ref, sha }) => line.has(sha) && !committedOn?.get(ref)).map(({ ref }) => ref));
}
