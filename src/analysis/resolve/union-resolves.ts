import type { Git } from '../../platform/git/git.js';
import { BYTES } from '../../platform/git/paths.js';
import { createOnce, oncePer } from '../../util/once.js';
import { unionPaths } from '../forecast/union.js';
import { withWorkspace } from '../forecast/workspace.js';
import { mergeBaseInto } from './merge.js';

interface Conflicted {
  ref: string;
  sha: string;
  base: string;
  baseConflicts: readonly string[];
}

/** Kept for as long as the list of changes is, which is one run. */
const answersFor = oncePer((_: readonly Conflicted[]) => createOnce());

function conflictsOf({ baseConflicts }: Conflicted): string[] {
  return baseConflicts.map((path) => Buffer.from(path).toString(BYTES));
}

/** The attributes are read once, so that a change with a conflict in code costs no merge. */
async function markedThroughout(git: Git, baseSha: string, changes: readonly Conflicted[]): Promise<Set<Conflicted>> {
  const paths = new Set(changes.flatMap(conflictsOf));
  const marked = await withWorkspace(git, (workspace) => unionPaths(workspace, baseSha, paths));
  return new Set(changes.filter((change) => conflictsOf(change).every((path) => marked.has(path))));
}

/** Whether keeping both sides' lines settles every conflict of `change` with its base. `git` must be a mirror. */
export async function unionResolvesAll(
  git: Git,
  baseSha: string,
  change: Conflicted,
  all: readonly Conflicted[],
): Promise<boolean> {
  const once = answersFor(all);
  async function tryMerge(): Promise<boolean> {
    const result = await mergeBaseInto(git, { name: change.ref, sha: change.sha }, { name: change.base, sha: baseSha });
    return result.kind === 'merged' && result.unioned.length > 0;
  }
  const onBase = (): Conflicted[] => all.filter(({ base }) => base === change.base);
  const marked = await once(`base ${change.base}`, () => markedThroughout(git, baseSha, onBase()));
  return marked.has(change) && once(`change ${change.ref}`, tryMerge);
}
