import { type Git, GitError, inputOf } from '../../platform/git/git.js';
import { BYTES } from '../../platform/git/paths.js';
import { unique } from '../../util/collections.js';
import { answered, inBatches } from './batches.js';
import type { Workspace } from './workspace.js';

export interface MergeOutcome {
  /** Can be false with no path to name, as when a folder was split in two. */
  clean: boolean;
  conflicts: string[];
}

export interface Merge extends MergeOutcome {
  tree: string;
  /** Git gave no answer. `tree` is then ours, and `conflicts` has every file that theirs changes. */
  crashed?: true;
}

export const MERGE_COMMAND = ['merge-tree', '--stdin', '--name-only', '--no-messages', '-z'];

const CHANGED_FILES = ['diff', '--name-only', '--no-renames', '--ignore-submodules=none', '-z'];

/** Git's memory grows with every merge that one process makes. */
export const MERGES_PER_PROCESS = 500;
/** A merge of real commits costs about as much as starting git. */
const FEWEST_PER_PROCESS = 3;

/** Deleting the objects of so few merges at once would cost more time than it saves disk. */
const MOST_KEPT = 200;

/** Where a file meets a folder git moves it to `path~SIDE`, and our sides are always commit ids. */
const SIDE_SUFFIX = /~([0-9a-f]{40}|[0-9a-f]{64})$/;

type Commits = [ours: string, theirs: string];
type Sides<Item> = (item: Item) => Commits;

/** The merges that each workspace holds, or is making. */
const made = new WeakMap<Workspace, Map<string, Promise<Merge>>>();

/** Merges the two commits that `sides` names for each item, unless that has been done. They must share some history. */
export function mergeAll<Item>(
  workspace: Workspace,
  items: readonly Item[],
  sides: Sides<Item>,
): Promise<[Item, Merge][]> {
  const known = made.get(workspace) ?? new Map<string, Promise<Merge>>();
  made.set(workspace, known);
  const asked = items.map((item) => ({ item, commits: sides(item) }));
  const missing = new Map(asked.map(({ commits }) => [commits.join(), commits]));
  for (const key of missing.keys()) if (known.has(key)) missing.delete(key);
  const making = mergeEach(workspace, [...missing.values()]);
  for (const [at, key] of [...missing.keys()].entries()) {
    known.set(
      key,
      making.then((merges) => answered(merges[at])[1]),
    );
  }
  return Promise.all(
    asked.map(async ({ item, commits }): Promise<[Item, Merge]> => [item, answered(await known.get(commits.join()))]),
  );
}

function mergeEach(workspace: Workspace, asked: readonly Commits[]): Promise<[Commits, Merge][]> {
  workspace.onMerge?.(asked.length);
  return inBatches(
    asked,
    MERGES_PER_PROCESS,
    async (batch) => {
      const merges: Merge[] = [];
      for (const [index, merge] of (await tryBatch(workspace, workspace.git, batch)).entries()) {
        merges.push(merge === 'crashed' ? await unmerged(workspace, answered(batch[index])) : merge);
      }
      return merges;
    },
    FEWEST_PER_PROCESS,
  );
}

/** What git cannot merge is not known to be clean anywhere. */
async function unmerged(workspace: Workspace, [ours, theirs]: Commits): Promise<Merge> {
  const [tree, conflicts] = await Promise.all([
    workspace.treeOf(ours),
    workspace.git.rawFields([...CHANGED_FILES, `${ours}...${theirs}`, '--']),
  ]);
  return { tree, clean: false, conflicts, crashed: true };
}

/**
 * As `mergeAll`, for when only the verdicts matter. There is none for a merge on which git crashes. `size` is how many
 * merges the items stand for.
 */
export function tryAll<Item>(
  workspace: Workspace,
  items: readonly Item[],
  sides: Sides<Item>,
  { onTried, size = items.length }: { onTried?: (count: number) => void; size?: number } = {},
): Promise<[Item, MergeOutcome | 'crashed'][]> {
  let count = 0;
  workspace.onMerge?.(items.length);
  return inBatches(
    items,
    MERGES_PER_PROCESS,
    async (batch) => {
      const attempt = (git: Git): ReturnType<typeof tryBatch> => tryBatch(workspace, git, batch.map(sides));
      const merges = await (size > MOST_KEPT ? workspace.forgetting(attempt) : attempt(workspace.git));
      count += batch.length;
      onTried?.(count);
      return merges.map((merge) => (merge === 'crashed' ? merge : { clean: merge.clean, conflicts: merge.conflicts }));
    },
    FEWEST_PER_PROCESS,
  );
}

/** Git fails its own assertions on some mixes of moved folders and files. One such pair must not end the forecast. */
export function isCrash(error: unknown): boolean {
  return error instanceof GitError && /Assertion|^BUG:/m.test(error.stderr);
}

async function tryBatch(workspace: Workspace, git: Git, merges: readonly Commits[]): Promise<(Merge | 'crashed')[]> {
  for (const [ours, theirs] of merges) workspace.sides.add(ours).add(theirs);
  try {
    const { stdout } = await git.run(MERGE_COMMAND, { input: inputOf(merges.map((sides) => sides.join(' '))) });
    const answers = stdout.toString(BYTES).split('\0\0').slice(0, -1);
    return answers.map((answer) => parseMerge(answer, workspace.sides));
  } catch (error) {
    if (!isCrash(error)) throw error;
    if (merges.length === 1) return ['crashed'];
    const half = merges.length >> 1;
    const first = await tryBatch(workspace, git, merges.slice(0, half));
    return [...first, ...(await tryBatch(workspace, git, merges.slice(half)))];
  }
}

/** One answer of `merge-tree --stdin`, whose status is 1 for a clean merge. */
export function parseMerge(answer: string, sides: ReadonlySet<string>): Merge {
  const [status, tree = '', ...paths] = answer.split('\0');
  return { tree, clean: status === '1', conflicts: unique(paths.map((path) => withoutSides(path, sides))) };
}

export function withoutSides(path: string, sides: ReadonlySet<string>): string {
  const suffix = SIDE_SUFFIX.exec(path);
  return suffix && sides.has(answered(suffix[1])) ? withoutSides(path.slice(0, suffix.index), sides) : path;
}
