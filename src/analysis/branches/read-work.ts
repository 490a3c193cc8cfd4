import type { Git } from '../../platform/git/git.js';
import { readCommits, readParents } from '../../platform/git/objects.js';
import type { Branch } from '../../platform/git/refs.js';
import { addTo, unique } from '../../util/collections.js';
import { type MergeCandidate, readChanges } from '../forecast/merge-candidates.js';
import { lineages } from '../forecast/history.js';
import { diffTrees } from '../forecast/tree-diffs.js';
import { type Workspace, withWorkspace } from '../forecast/workspace.js';

/** What a branch holds that the default branch lacks, by git's evidence. */
type Work =
  | 'unrelated' // It shares no history.
  | 'no-commits'
  | 'no-files' // It has commits of its own, which together change no file.
  | 'landed'
  | 'unlanded';

export interface BranchWork extends Branch {
  work: Work;
  /** Absent when it has no commit that the default branch lacks, or shares no history with it. */
  change?: Pick<MergeCandidate, 'files' | 'merge'>;
  /** The other branches that hold all of its unlanded commits. */
  heldBy: Branch[];
}

const MERGE_SUBJECT = /^Merge (?:remote-tracking )?branch '(\S+)'/;

/** Every commit of the default branch, with its parents. */
export type History = ReadonlyMap<string, string[]>;

export function readHistory(git: Git, baseSha: string): Promise<History> {
  return readParents(git.isolated(), [baseSha]);
}

interface MergedTip {
  work: Work;
  /** The branch that the merge's subject names, if it is worded as git words it. */
  named: string | undefined;
}

/**
 * The tips that a merge commit brought into the default branch's own line, and whether that changed a file.
 * Any other commit of its history is only a place from which a new branch was cut.
 */
async function mergedTips(
  workspace: Workspace,
  baseSha: string,
  history: History,
  tips: ReadonlySet<string>,
): Promise<Map<string, MergedTip>> {
  const merges = new Map<string, [before: string, after: string]>();
  for (let commit: string | undefined = baseSha; commit; commit = history.get(commit)?.[0]) {
    merges.delete(commit);
    const [before = '', ...merged] = history.get(commit) ?? [];
    for (const tip of merged) if (tips.has(tip)) merges.set(tip, [before, commit]);
  }
  if (merges.size === 0) return new Map();
  const steps = [...merges.values()];
  const shas = steps.map(([, commit]) => commit);
  const [diffs, commits] = await Promise.all([diffTrees(workspace, steps), readCommits(workspace.git, shas)]);
  const namedBy = (commit: string): string | undefined => MERGE_SUBJECT.exec(commits.get(commit)?.subject ?? '')?.[1];
  return new Map(
    [...merges].map(([tip, [, commit]], index) => [
      tip,
      { work: diffs[index]?.length ? 'landed' : 'no-files', named: namedBy(commit) },
    ]),
  );
}

/** A `git pull` on the default branch merges its own earlier tip, from which a new branch may have been cut. */
function workInHistory({ name }: Branch, merged: MergedTip | undefined): Work {
  if (!merged) return 'no-commits';
  return merged.named === undefined || `/${merged.named}`.endsWith(`/${name}`) ? merged.work : 'no-commits';
}

/** What git says of each candidate. `branches` are all there are, since any of them may hold a candidate's commits. */
export function readWork(
  git: Git,
  base: { sha: string; history: History },
  candidates: readonly Branch[],
  branches: readonly Branch[],
): Promise<BranchWork[]> {
  const isAhead = ({ sha }: Branch): boolean => !base.history.has(sha);
  return withWorkspace(git, async (workspace) => {
    const heads = candidates.filter(isAhead).map(({ name, sha }) => ({ ref: name, sha }));
    const ahead = branches.filter(isAhead);
    const [changes, merged, lineageOf] = await Promise.all([
      readChanges(workspace, base.sha, heads),
      mergedTips(workspace, base.sha, base.history, new Set(candidates.map(({ sha }) => sha))),
      lineages(workspace, base.sha, unique(ahead.map(({ sha }) => sha))),
    ]);
    const changeOf = new Map(changes.map((change) => [change.ref, change]));
    const holders = new Map<string, Branch[]>();
    for (const branch of ahead) for (const tip of lineageOf.get(branch.sha)?.heads ?? []) addTo(holders, tip, branch);

    function workOf(branch: Branch): Work {
      if (!isAhead(branch)) return workInHistory(branch, merged.get(branch.sha));
      const change = changeOf.get(branch.name);
      if (!change) return 'unrelated';
      if (change.files.length === 0) return 'no-files';
      return change.landed ? 'landed' : 'unlanded';
    }
    return candidates.map((branch) => ({
      ...branch,
      work: workOf(branch),
      change: changeOf.get(branch.name),
      heldBy: (holders.get(branch.sha) ?? []).filter(({ name }) => name !== branch.name),
    }));
  });
}
