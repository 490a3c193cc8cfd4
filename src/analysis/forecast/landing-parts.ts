import { readUnsettled } from './change-facts.js';
import type { MergeCandidate } from './merge-candidates.js';
import type { Trials } from './trials.js';

/**
 * The base's blob of each plain file: one that every change leaves where it is. It can be neither end of a rename,
 * so its merges depend on no other path, and no other path's depend on its text.
 */
export type PlainFiles = ReadonlyMap<string, string>;

export interface LandingParts {
  plain: PlainFiles;
  /** The changes that do more than edit plain files, and so must be merged as commits too. */
  whole: ReadonlySet<MergeCandidate>;
}

export function allWhole(changes: readonly MergeCandidate[]): LandingParts {
  return { plain: new Map(), whole: new Set(changes) };
}

export async function findLandingParts(trials: Trials, changes: readonly MergeCandidate[]): Promise<LandingParts> {
  // Shared commits move a merge base as others land, and with it the ancestor of every file.
  const roots = changes.flatMap((change) => change.lineage.roots);
  if (new Set(roots).size < roots.length || changes.some((change) => change.mergeBases.length > 1)) {
    return allWhole(changes);
  }
  const restless = new Set<string>();
  for (const { edits, effect, files } of changes) {
    const own = new Set(files);
    for (const { path, action } of edits) if (action !== 'edited') restless.add(path);
    for (const { path, action, isFolder } of effect) {
      if (action !== 'edited' || (!isFolder && !own.has(path))) restless.add(path);
    }
  }
  const mayRename = restless.size > 0 || changes.some((change) => change.tangled);
  const mergeBases = mayRename ? changes.flatMap((change) => change.mergeBases) : [];
  const unsettled = [...(await readUnsettled(trials, mergeBases)).values()];
  for (const path of new Set(changes.flatMap((change) => change.files))) {
    if (unsettled.some((test) => test(path))) restless.add(path);
  }

  const altered = changes.flatMap(({ effect }) =>
    effect.filter(({ path, isFolder }) => !isFolder && !restless.has(path)),
  );
  return {
    plain: new Map(altered.map(({ path, before }) => [path, before])),
    whole: new Set(
      changes.filter(
        ({ tangled, edits, effect }) => tangled || [...edits, ...effect].some(({ path }) => restless.has(path)),
      ),
    ),
  };
}
