import { addTo, unique } from '../../util/collections.js';
import { foldersAbove } from '../../util/paths.js';
import { answered, inBatches } from './batches.js';
import { mergeBases } from './history.js';
import type { ChangeFacts } from './memory.js';
import { mergeAll } from './merges.js';
import { diffTrees, type Entry } from './tree-diffs.js';
import type { Trials } from './trials.js';

/** A stale branch can be a whole repository away from the base, so few such diffs are held at once. */
const DRIFTS_PER_PROCESS = 32;
const DIFFS_PER_PROCESS = 500;
const MOST_UNSETTLED = 2000;

export async function readFacts(trials: Trials, heads: readonly string[]): Promise<(head: string) => ChangeFacts> {
  const { workspace, base, memory } = trials;
  const missing = heads.filter((head) => !memory.changes.get(base + head));
  const found = [...(await mergeBases(workspace, base, missing))].map(([head, bases]) => {
    const facts: ChangeFacts = { mergeBases: bases, edits: [], tangled: bases.length > 1 };
    return { head, facts };
  });
  const related = found.filter(({ facts }) => facts.mergeBases.length > 0);
  const edits = await diffAll(trials, related, ({ head, facts }) => [answered(facts.mergeBases[0]), head]);
  for (const [{ facts }, entries] of edits) facts.edits = entries;
  await compareWithDrift(trials, related);

  const others = related.filter(({ facts }) => !facts.atBase);
  const merged = await mergeAll(workspace, others, ({ head }) => [base, head]);
  for (const [{ head }, { tree }] of merged) trials.landings.set(head, workspace.commit(tree, [base, head]));
  const effects = await diffAll(trials, merged, ([{ head }]) => [base, trials.landingOf(head)]);
  for (const [[{ facts }, { clean, conflicts }], effect] of effects) {
    facts.whole = { clean, conflicts, effect };
  }
  for (const { head, facts } of found) memory.changes.set(base + head, facts);
  return (head) => answered(memory.changes.get(base + head));
}

function diffAll<Item>(
  { workspace }: Trials,
  items: readonly Item[],
  step: (item: Item) => [from: string, to: string],
): Promise<[Item, Entry[]][]> {
  return inBatches(items, DIFFS_PER_PROCESS, (batch) => diffTrees(workspace, batch.map(step)));
}

/** Sets `tangled` and `atBase`, from what the base has done since each change left it. */
async function compareWithDrift(
  { workspace, base }: Trials,
  changes: readonly { facts: ChangeFacts }[],
): Promise<void> {
  const cutFrom = new Map<string, ChangeFacts[]>();
  for (const { facts } of changes) if (!facts.tangled) addTo(cutFrom, answered(facts.mergeBases[0]), facts);
  await inBatches([...cutFrom], DRIFTS_PER_PROCESS, async (batch) => {
    const steps = batch.map(([mergeBase]) => [mergeBase, base] as const);
    const drifts = await diffTrees(workspace, steps);
    return batch.map(([, group], index) => {
      const drift = answered(drifts[index]);
      const isTangled = tangledWith(drift.filter((entry) => entry.action !== 'edited'));
      const blobs = new Map(drift.map(({ path, after }) => [path, after]));
      for (const change of group) {
        change.tangled = isTangled(change.edits);
        if (change.tangled || change.edits.some((edit) => edit.action !== 'edited' || edit.changesMode)) continue;
        change.atBase = change.edits.map(({ path, before }) => blobs.get(path) ?? before);
      }
      return group;
    });
  });
}

function tangledWith(drift: readonly Entry[]): (edits: readonly Entry[]) => boolean {
  const added = drift.filter((entry) => entry.action === 'added');
  const gone = new Set(drift.filter((entry) => entry.action !== 'added').map((entry) => entry.path));
  const addedAsFolder = new Map(added.map((entry) => [entry.path, entry.isFolder]));
  const grown = new Set(added.flatMap((entry) => foldersAbove(entry.path)));
  return (edits) =>
    edits.some(
      ({ path, isFolder, action }) =>
        gone.has(path) || addedAsFolder.get(path) === !isFolder || (action === 'deleted' && grown.has(path)),
    );
}

/**
 * For each merge base, whether the base has since added, deleted or retyped a file. Git looks for renames among
 * these, so their text can decide the merge of other paths.
 */
export async function readUnsettled(
  { workspace, base, memory }: Trials,
  commits: readonly string[],
): Promise<Map<string, (path: string) => boolean>> {
  const distinct = unique(commits);
  const missing = distinct.filter((commit) => memory.unsettled.get(base + commit) === undefined);
  const found = await inBatches(missing, DRIFTS_PER_PROCESS, async (batch) => {
    const steps = batch.map((commit) => [commit, base] as const);
    const drifts = await diffTrees(workspace, steps, ['--diff-filter=ADT']);
    return drifts.map((drift) => (drift.length > MOST_UNSETTLED ? null : drift.map(({ path }) => path)));
  });
  for (const [commit, paths] of found) memory.unsettled.set(base + commit, paths);
  return new Map(
    distinct.map((commit) => {
      const listed = answered(memory.unsettled.get(base + commit));
      const paths = listed && new Set(listed);
      return [commit, (path) => paths?.has(path) ?? true];
    }),
  );
}
