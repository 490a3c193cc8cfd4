import type { Git } from '../../platform/git/git.js';
import { readParents } from '../../platform/git/objects.js';
import { fetchFrom, listRefs, originOf } from '../../platform/git/remote.js';

/** The head of every pull request, open or not, or the trial merge of each that has one, by its number. */
export async function readPullHeads(git: Git, kind: 'head' | 'merge' = 'head'): Promise<Map<number, string>> {
  const refs = [...(await listRefs(originOf(git), [`refs/pull/*/${kind}`]))];
  const numbered = refs.filter(([ref]) => /^refs\/pull\/\d+\/\w+$/.test(ref));
  return new Map(numbered.map(([ref, sha]) => [Number(ref.split('/')[2]), sha]));
}

/** Asks anew on each call. A pull request that is newer than this watch counts before it has a trial merge. */
export async function watchTipsInPulls(git: Git): Promise<() => Promise<Map<string, number>>> {
  const earlier = await readPullHeads(git);
  return async () => {
    const [tips, heads] = await Promise.all([readTipsInPulls(git), readPullHeads(git)]);
    for (const [number, sha] of heads) if (!earlier.has(number)) tips.set(sha, number);
    return tips;
  };
}

/**
 * What git alone can tell of open pull requests. GitHub keeps a trial merge of each at `refs/pull/N/merge`, whose
 * parents are the tips of its base and its head. Gives the pull request's number for each such tip.
 */
async function readTipsInPulls(git: Git): Promise<Map<string, number>> {
  const merges = await readPullHeads(git, 'merge');
  if (merges.size === 0) return new Map();
  await fetchFrom(originOf(git), [...merges.values()]);
  const parents = await readParents(git, merges.values(), '--no-walk');
  return new Map([...merges].flatMap(([number, sha]) => (parents.get(sha) ?? []).map((tip) => [tip, number])));
}
