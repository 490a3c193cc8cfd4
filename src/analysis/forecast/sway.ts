import { inputOf } from '../../platform/git/git.js';
import { groupBy, unique } from '../../util/collections.js';
import { answered, inBatches } from './batches.js';
import { Drift, RenameSearch, type Tangled, type Text } from './rename-search.js';
import { DRIFTS_PER_PROCESS, diffTrees, type Entry, followedBy } from './tree-diffs.js';
import type { Trials } from './trials.js';
import type { Workspace } from './workspace.js';

/** A merge asks for 50%. The margin is for conflict markers, whose labels differ from one merge to the next. */
const LIKENESS = ['diff-tree', '--stdin', '--always', '-r', '-C45%', '-l0', '--name-only', '--diff-filter=RC'];
const BLOBS_PER_PROCESS = 20_000;

interface Question {
  first: { effect: readonly Entry[] };
  /** It has one merge base. */
  second: Tangled;
}

/**
 * The questions in which `first`'s effect on `base` could change where git thinks that the base moved something of
 * `second`'s. In all the others the two meet only at the paths that both touch.
 */
export async function findSwayed<Asked extends Question>(
  trials: Trials,
  base: string,
  questions: readonly Asked[],
  { strict = false } = {},
): Promise<Asked[]> {
  const swayed: Asked[] = [];
  const searches: { sought: string[]; open: { question: Asked; texts: Text[] }[] }[] = [];
  const byMergeBase = groupBy(questions, ({ second }) => answered(second.mergeBases[0]));
  await inBatches([...byMergeBase], DRIFTS_PER_PROCESS, async (batch) => {
    const steps = batch.map(([mergeBase]) => [mergeBase, base] as const);
    const drifts = await diffTrees(trials.workspace, steps);
    for (const [index, [, group]] of batch.entries()) {
      const entries = answered(drifts[index]);
      const drift = new Drift(entries);
      for (const [second, asked] of groupBy(group, (question) => question.second)) {
        const search = new RenameSearch(second, second.ahead ? new Drift(followedBy(entries, second.ahead)) : drift);
        const open = asked.flatMap((question) => {
          const texts = search.suspectsIn(question.first.effect, strict);
          if (!texts) swayed.push(question);
          return texts?.length ? [{ question, texts }] : [];
        });
        if (open.length > 0) searches.push({ sought: unique(search.sought), open });
      }
    }
    return batch;
  });

  const texts = searches.flatMap(({ open }) => open.flatMap((each) => each.texts));
  const blobOf = await trials.blobsOf(texts);
  // Every blob is read once, against all that is sought. Only the few that are like any are then compared in detail.
  const allSought = unique(searches.flatMap(({ sought }) => sought));
  const screened = await inBatches(unique(texts.map(blobOf)), BLOBS_PER_PROCESS, async (blobs) => {
    const [alike] = await findAlike(trials.workspace, [{ sought: allSought, blobs }]);
    return blobs.map((blob) => answered(alike).has(blob));
  });
  const likeAny = new Set(screened.filter(([, isAlike]) => isAlike).map(([blob]) => blob));
  const closer = searches.flatMap(({ sought, open }) => {
    const blobs = unique(open.flatMap((each) => each.texts.map(blobOf))).filter((blob) => likeAny.has(blob));
    return blobs.length > 0 ? [{ sought, open, blobs }] : [];
  });
  for (const [{ open }, alike] of await inBatches(closer, 100, (batch) => findAlike(trials.workspace, batch))) {
    for (const each of open) if (each.texts.some((text) => alike.has(blobOf(text)))) swayed.push(each.question);
  }
  return swayed;
}

/** For each comparison, those of its blobs that git would accept as a copy of a sought one. */
async function findAlike(
  workspace: Workspace,
  comparisons: readonly { sought: readonly string[]; blobs: readonly string[] }[],
): Promise<Set<string>[]> {
  function commit(blobs: readonly string[], prefix: string, parents: string[]): string {
    return workspace.commit(workspace.tree(blobs.toSorted().map((blob) => [prefix + blob, blob])), parents);
  }
  const commits = comparisons.map(({ sought, blobs }) => commit(blobs, '+', [commit(sought, '-', [])]));
  const found: Set<string>[] = [];
  for (const line of await workspace.git.lines(LIKENESS, { input: inputOf(commits) })) {
    if (line.startsWith('+')) found.at(-1)?.add(line.slice(1));
    else found.push(new Set());
  }
  return found;
}
