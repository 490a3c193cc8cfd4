import picomatch from 'picomatch';
import type { Config } from '../../platform/config/schema.js';
import type { Git } from '../../platform/git/git.js';
import { readParents } from '../../platform/git/objects.js';
import type { Branch } from '../../platform/git/refs.js';

const USUAL = ['main', 'master', 'dev', 'develop', 'release/*', 'gh-pages'];

/** A long-lived branch is a base: a pull request into it is not stacked on the one that proposes it. */
export function longLivedTest({ branches }: Config, defaultBranch: string): (branch: string) => boolean {
  const matches = picomatch([...USUAL, ...branches.longLived], { bash: true, dot: true, nonegate: true });
  return (branch) => branch === defaultBranch || matches(branch);
}

/** By name, the branches that hold commits which a long-lived branch has and the base lacks, and that branch's name. */
export async function builtOnLongLived(
  git: Git,
  base: string,
  longLived: readonly Branch[],
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const { name, sha } of longLived) {
    // Only its own line: work that was merged into it may still be meant for the base.
    const oldest = [...(await readParents(git, [sha, `^${base}`], '--first-parent')).keys()].at(-1);
    const holders = ['for-each-ref', '--format=%(refname:lstrip=2)', `--contains=${oldest}`, 'refs/heads'];
    for (const holder of oldest ? await git.lines(holders) : []) found.set(holder, name);
  }
  return found;
}
