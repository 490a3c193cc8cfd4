import type { Git } from '../../platform/git/git.js';
import type { Branch } from '../../platform/git/mirror.js';
import type { Snapshot } from '../shared/snapshot.js';

export interface MergeGroup {
  sha: string;
  pulls: number[];
}

function queuedPull({ name }: Branch): number | undefined {
  const [, number] = /^gh-readonly-queue\/.+\/pr-(\d+)-[\da-f]+$/.exec(name) ?? [];
  return number === undefined ? undefined : Number(number);
}

/**
 * Merge groups are read from the queue's branches, so a lost `merge_group` event stalls nothing. A branch names only
 * its last pull request; those ahead of it show as queue branches in its history, or as its merges' parents.
 */
export async function readMergeGroups(
  git: Git,
  { branches, pulls, unread = [], baseSha }: Snapshot,
): Promise<MergeGroup[]> {
  const queue = branches.filter((branch) => queuedPull(branch) !== undefined);
  const groups: MergeGroup[] = [];
  for (const { sha } of queue) {
    const commits = new Set(await git.lines(['rev-list', sha, `^${baseSha}`]));
    const named = queue.filter((branch) => branch.sha === sha || commits.has(branch.sha)).map(queuedPull);
    const members = [...pulls, ...unread].filter(({ number, head }) => named.includes(number) || commits.has(head.sha));
    groups.push({ sha, pulls: members.map(({ number }) => number) });
  }
  return groups;
}
