import { FETCH_ONLY } from '../../platform/git/fetch.js';
import type { Git } from '../../platform/git/git.js';
import { isAncestor, missingObjects } from '../../platform/git/objects.js';
import type { Branch } from '../../platform/git/refs.js';
import { PAGE_SIZE } from '../../platform/github/client.js';
import { toPull } from '../../platform/github/convert.js';
import { absentOn } from '../../platform/github/errors.js';
import type { Pull } from '../../platform/forge/model.js';
import { RepoReader } from '../../platform/github/reader.js';
import { readPullHeads } from './pull-refs.js';
import type { History } from '../../analysis/branches/read-work.js';
import type { HostFacts, PullFacts } from './types.js';

interface Merge extends PullFacts {
  mergedAt: string;
  commit: string | undefined;
}

interface Family {
  id: number;
  parent?: { name: string; full_name: string; owner: { login: string } };
}

const FETCH_TIMEOUT_MS = 10 * 60_000;
/** The newest. Pull requests that GitHub has hidden keep their refs, and must not cost a call each for ever. */
const MOST_UNLISTED = 20;

function factsOf({ number, head, baseRef, fromFork }: Pull): PullFacts {
  return { number, headRef: head.ref, headSha: head.sha, baseRef, fromFork };
}

/** Oldest first, so that the early pages seldom change and cost nothing to ask for again. */
function listClosed(github: RepoReader): Promise<{ number: number; merge?: Merge }[]> {
  const { octokit, name } = github;
  const query = { ...name, per_page: PAGE_SIZE, state: 'closed', sort: 'created', direction: 'asc' } as const;
  return github.once('closed pulls', () =>
    octokit.paginate(octokit.pulls.list, query, ({ data }) =>
      data.map((raw) => ({
        number: raw.number,
        merge: raw.merged_at
          ? { ...factsOf(toPull(raw)), mergedAt: raw.merged_at, commit: raw.merge_commit_sha ?? undefined }
          : undefined,
      })),
    ),
  );
}

/** A listing can lag behind a new pull request, which deleting its head or base would close. Git has its ref at once. */
async function readUnlisted(github: RepoReader, git: Git, known: Set<number>): Promise<PullFacts[]> {
  const unlisted = [...(await readPullHeads(git)).keys()].filter((number) => !known.has(number)).sort((a, b) => b - a);
  const pulls: PullFacts[] = [];
  for (const pull_number of unlisted.slice(0, MOST_UNLISTED)) {
    const reply = await github.octokit.pulls.get({ ...github.name, pull_number }).catch(absentOn(404, 410));
    if (reply?.data.state !== 'open') continue;
    const { number, head, base } = reply.data;
    // The head's repository is null once a fork has been deleted, whatever the types say.
    const fromFork = (head.repo as typeof head.repo | null)?.id !== base.repo.id;
    pulls.push({ number, headRef: head.ref, headSha: head.sha, baseRef: base.ref, fromFork });
  }
  // Only now, so that a look that failed is made again.
  const open = new Set(pulls.map(({ number }) => number));
  for (const number of unlisted) if (!open.has(number)) known.add(number);
  return pulls;
}

/** A fork's branches are the heads of pull requests in the repository that it was forked from. */
async function readUpstream({ octokit }: RepoReader, { id, parent }: Family): Promise<PullFacts[]> {
  if (!parent) return [];
  const query = { owner: parent.owner.login, repo: parent.name, per_page: PAGE_SIZE, state: 'open' } as const;
  const pulls = (await octokit.paginate(octokit.pulls.list, query).catch(absentOn(404))) ?? [];
  return pulls
    .filter(({ head }) => (head.repo as typeof head.repo | null)?.id === id)
    .map((raw) => ({ ...factsOf(toPull(raw)), baseRef: '', fromFork: false, repository: parent.full_name }));
}

function listProtected(github: RepoReader): Promise<string[]> {
  const { octokit, name } = github;
  return github.once('protected branches', async () => {
    const branches = await octokit.paginate(octokit.repos.listBranches, {
      ...name,
      per_page: PAGE_SIZE,
      protected: true,
    });
    return branches.filter((branch) => branch.protected).map((branch) => branch.name);
  });
}

/** Whether the later pull request's head holds the commit. Its branch may be gone, but GitHub keeps its ref. */
async function carries(git: Git, later: Merge, commit: string): Promise<boolean> {
  if ((await missingObjects(git, [later.headSha])).size > 0) {
    await git.run([...FETCH_ONLY, 'origin', `refs/pull/${later.number}/head`], {
      okCodes: [0, 1, 128],
      timeoutMs: FETCH_TIMEOUT_MS,
    });
  }
  return (await missingObjects(git, [later.headSha, commit])).size === 0 && isAncestor(git, commit, later.headSha);
}

export async function readHost(
  github: RepoReader,
  git: Git,
  base: { name: string; history: History },
  candidates: readonly Branch[],
): Promise<HostFacts & { openNow(): Promise<PullFacts[]> }> {
  const [protectedBranches, closed, listed, { data: family }] = await Promise.all([
    listProtected(github),
    listClosed(github),
    github.openPulls(),
    github.octokit.repos.get({ ...github.name }),
  ]);
  const merges = closed.flatMap(({ merge }) => merge ?? []);
  const known = new Set([...closed, ...listed].map(({ number }) => number));
  async function withUnlisted(pulls: readonly Pull[]): Promise<PullFacts[]> {
    const upstream = await readUpstream(github, family);
    return [...pulls.map(factsOf), ...upstream, ...(await readUnlisted(github, git, known))];
  }
  const open = await withUnlisted(listed);
  // A reader asks each question once, so this takes a new one.
  const openNow = async (): Promise<PullFacts[]> =>
    withUnlisted(await new RepoReader(github.connection, github.name).openPulls());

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
