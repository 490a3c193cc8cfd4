import { unique } from '../../util/collections.js';
import { foldersAbove } from '../../util/paths.js';
import { answered } from './batches.js';
import type { Versions } from './blob-merges.js';
import { readFacts } from './change-facts.js';
import { type Lineage, lineages } from './history.js';
import type { ChangeFacts } from './memory.js';
import type { Entry } from './tree-diffs.js';
import { Trials } from './trials.js';
import type { Head } from './types.js';
import type { Workspace } from './workspace.js';

/** All that is known of one change on its own. Its merge into the base may be known without having been made. */
export interface MergeCandidate extends Head, Pick<ChangeFacts, 'mergeBases' | 'edits' | 'tangled'> {
  /** Its place among the changes, which are sorted by ref. */
  rank: number;
  lineage: Lineage;
  /** As bytes, like every path here: `readablePaths` gives them as people read them. */
  files: string[];
  /** Into the base. */
  merge: { clean: boolean; conflicts: Set<string> };
  /** What that merge alters, and so what the next change to land would meet. */
  effect: Entry[];
  landed: boolean;
}

type Outcome = Pick<MergeCandidate, 'merge' | 'effect'>;

/** `readMergeCandidates`, for a caller that needs no pairs. */
export async function readChanges(
  workspace: Workspace,
  base: string,
  heads: readonly Head[],
): Promise<MergeCandidate[]> {
  if (heads.length === 0) return [];
  const trials = new Trials(workspace, base);
  return readMergeCandidates(trials, heads).finally(() => trials.session.close());
}

/** Sorted by ref, without those that share no history with the base. */
export async function readMergeCandidates(trials: Trials, heads: readonly Head[]): Promise<MergeCandidate[]> {
  const shas = unique(heads.map((head) => head.sha));
  const [factsOf, lineageOf] = await Promise.all([
    readFacts(trials, shas),
    lineages(trials.workspace, trials.base, shas),
  ]);
  await trials.blobs.merge(shas.flatMap((sha) => filesAtBase(factsOf(sha))));
  return heads
    .filter(({ sha }) => factsOf(sha).mergeBases.length > 0)
    .map((head) => ({ head, name: Buffer.from(head.ref) }))
    .toSorted((a, b) => Buffer.compare(a.name, b.name))
    .map(({ head: { ref, sha, after, pull } }, rank) => {
      const facts = factsOf(sha);
      const { mergeBases, edits, tangled } = facts;
      const { merge, effect } = facts.atBase ? mergedByFile(trials, facts) : mergedWhole(trials, sha, facts);
      const files = edits.filter((entry) => !entry.isFolder).map((entry) => entry.path);
      const landed = merge.clean && effect.length === 0;
      const lineage = answered(lineageOf.get(sha));
      return { ref, sha, after, pull, rank, mergeBases, lineage, edits, files, tangled, merge, effect, landed };
    });
}

function filesAtBase({ edits, atBase }: ChangeFacts): (Versions & { path: string })[] {
  if (!atBase) return [];
  return edits.flatMap(({ path, isFolder, before, after }, index) =>
    isFolder ? [] : [{ path, ancestor: before, ours: answered(atBase[index]), theirs: after }],
  );
}

function mergedByFile({ blobs }: Trials, facts: ChangeFacts): Outcome {
  const conflicts = new Set<string>();
  const files: Entry[] = [];
  for (const file of filesAtBase(facts)) {
    const { path, ours, theirs } = file;
    const result = answered(blobs.known(file));
    if (result === null) conflicts.add(path);
    // The text of a file that conflicts with the base is never judged, so any blob stands for it.
    if (result !== ours) files.push({ path, isFolder: false, action: 'edited', before: ours, after: result ?? theirs });
  }
  const folders = new Set(files.flatMap(({ path }) => foldersAbove(path)));
  const effect = [...facts.edits.filter(({ path }) => folders.has(path)), ...files];
  return { merge: { clean: conflicts.size === 0, conflicts }, effect };
}

function mergedWhole({ makers }: Trials, sha: string, { edits, whole }: ChangeFacts): Outcome {
  const { clean, conflicts, effect } = answered(whole);
  const own = new Set(edits.map((edit) => edit.after));
  for (const { after, isFolder } of effect) if (!isFolder && !own.has(after)) makers.set(after, sha);
  return { merge: { clean, conflicts: new Set(conflicts) }, effect };
}
