import { unique } from '../../util/collections.js';
import { answered, inBatches } from './batches.js';
import { type Lineage, lineages, mergeBases } from './history.js';
import { type Merge, mergeAll } from './merges.js';
import { diffTrees, type Entry } from './tree-diffs.js';
import type { Head } from './types.js';
import type { Workspace } from './workspace.js';

/** All that the forecast knows of one change on its own. */
export interface Change extends Head {
  /** Its place among the changes, which are sorted by ref. */
  rank: number;
  mergeBases: string[];
  lineage: Lineage;
  /** From its merge base to its head. */
  edits: Entry[];
  /** As bytes, like every path here: `readablePaths` gives them as people read them. */
  files: string[];
  /** Its merge into the base, and that merge as a commit, conflict markers and all. */
  merge: Merge;
  landing: string;
  /** From the base to `landing`: what the next change to land would meet. */
  effect: Entry[];
  landed: boolean;
}

export const DIFFS_PER_PROCESS = 500;

export async function readChanges(workspace: Workspace, base: string, heads: readonly Head[]): Promise<Change[]> {
  const shas = unique(heads.map((head) => head.sha));
  const [basesOf, lineageOf, baseTree] = await Promise.all([
    mergeBases(workspace, base, shas),
    lineages(workspace, base, shas),
    workspace.git.text(['rev-parse', '--verify', `${base}^{tree}`]),
  ]);
  const related = heads
    .map((head) => ({ ...head, mergeBases: answered(basesOf.get(head.sha)) }))
    .filter((head) => head.mergeBases.length > 0)
    .toSorted((a, b) => Buffer.compare(Buffer.from(a.ref), Buffer.from(b.ref)));
  const merged = (await mergeAll(workspace, related, (head) => [base, head.sha])).map(([head, merge]) => ({
    ...head,
    merge,
    landing: workspace.commit(merge.tree, [base, head.sha]),
  }));
  const diffs = await inBatches(merged, DIFFS_PER_PROCESS, async (batch) => {
    const steps = batch.flatMap((head): [string, string][] => [
      [answered(head.mergeBases[0]), head.sha],
      [base, head.landing],
    ]);
    const found = await diffTrees(workspace, steps);
    return batch.map((_, index) => ({ edits: answered(found[2 * index]), effect: answered(found[2 * index + 1]) }));
  });
  return diffs.map(([head, { edits, effect }], rank) => ({
    ...head,
    rank,
    lineage: answered(lineageOf.get(head.sha)),
    edits,
    effect,
    files: edits.filter((entry) => !entry.isFolder).map((entry) => entry.path),
    landed: head.merge.clean && head.merge.tree === baseTree,
  }));
}
