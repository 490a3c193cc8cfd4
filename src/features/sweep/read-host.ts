import type { History } from '../../analysis/branches/read-work.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { ClosedPull, Pull } from '../../platform/forge/model.js';
import type { Git } from '../../platform/git/git.js';
import { isInHistory, missingObjects } from '../../platform/git/objects.js';
import type { Branch } from '../../platform/git/refs.js';
import { fetchFrom, originOf } from '../../platform/git/remote.js';
import { readPullHeads } from './pull-refs.js';
import type { HostFacts, PullFacts } from './types.js';

interface Merge extends PullFacts {
  mergedAt: string;
  commit: string | undefined;
}

/** The newest. Pull requests that GitHub has hidden keep their refs, and must not cost a call each for ever. */
const MOST_UNLISTED = 20;

function factsOf({ number, head, baseRef, fromFork }: Pull | ClosedPull): PullFacts {
  return { number, headRef: head.ref, headSha: head.sha, baseRef, fromFork };
}

/** A listing can lag behind a new pull request, which deleting its head or base would close. Git has its ref at once. */
async function readUnlisted(forge: Forge, git: Git, known: Set<number>): Promise<PullFacts[]> {
  const unlisted = [...(await readPullHeads(git)).keys()].filter((number) => !known.has(number)).sort((a, b) => b - a);
  const pulls: PullFacts[] = [];
  for (const number of unlisted.slice(0, MOST_UNLISTED)) {
    const pull = await forge.changes.get(number);
    if (pull?.state === 'open') pulls.push(factsOf(pull));
  }
  // Only now, so that a look that failed is made again.
  const open = new Set(pulls.map(({ number }) => number));
  for (const number of unlisted) if (!open.has(number)) known.add(number);
  return pulls;
}

/** Whether the later pull request's head holds the commit. Its branch may be gone, but GitHub keeps its ref. */
async function carries(git: Git, later: Merge, commit: string): Promise<boolean> {
  if ((await missingObjects(git, [later.headSha])).size > 0) {
    await fetchFrom(originOf(git), [`refs/pull/${later.number}/head`], { okCodes: [0, 1, 128] });
  }
  return isInHistory(git, commit, later.headSha);
}

export async function readHost(
  forge: Forge,
  git: Git,
  base: { name: string; history: History },
  candidates: readonly Branch[],
): Promise<HostFacts & { openNow(): Promise<PullFacts[]> }> {
  const { changes } = forge;
  const [protectedBranches, closed, listed] = await Promise.all([
    changes.protectedBranches(),
    changes.closed(),
    changes.open(),
  ]);
  const merges = closed.flatMap((pull): Merge[] =>
    pull.mergedAt ? [{ ...factsOf(pull), mergedAt: pull.mergedAt, commit: pull.mergeCommit }] : [],
  );
  const known = new Set([...closed, ...listed].map(({ number }) => number));
  async function openIn(view: Forge): Promise<PullFacts[]> {
    const own = (await view.changes.open()).map(factsOf);
    const upstream = (await view.changes.openUpstream()).map((pull) => ({
      ...factsOf(pull),
      baseRef: '',
      fromFork: false,
      repository: pull.repository,
    }));
    return [...own, ...upstream, ...(await readUnlisted(view, git, known))];
  }
  const open = await openIn(forge);
  const openNow = (): Promise<PullFacts[]> => openIn(forge.fresh());

  /** Directly, or through a stack of pull requests, each of which may have been squashed. */
  async function hasLanded(merge: Merge, through: readonly Merge[] = []): Promise<boolean> {
    if (merge.commit === undefined ? merge.baseRef === base.name : base.history.has(merge.commit)) return true;
    if (merge.baseRef === base.name) return false;
    const trail = [...through, merge];
    for (const later of merges) {
      if (later.fromFork || later.headRef !== merge.baseRef || later.mergedAt < merge.mergedAt) continue;
      if (trail.includes(later) || !(await carries(git, later, merge.commit ?? merge.headSha))) continue;
      if (await hasLanded(later, trail)) return true;
    }
    return false;
  }

  const names = new Set(candidates.map(({ name }) => name));
  const tips = new Set(candidates.map(({ sha }) => sha));
  const merged = [];
  for (const merge of merges.filter(({ headRef, headSha }) => names.has(headRef) || tips.has(headSha))) {
    merged.push({ ...merge, landed: tips.has(merge.headSha) && (await hasLanded(merge)) });
  }
  return { protectedBranches: new Set(protectedBranches), open, merged, openNow };
}
