import { basename, join } from 'node:path';
import { viewFrom } from '../../analysis/claims/ask.js';
import { landedClaims } from '../../analysis/claims/landed.js';
import { findPlace } from '../../features/sweep/place.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { copiesIn, defaultBranch, selectBranches } from '../../platform/git/branches.js';
import { changeClaims } from '../../platform/git/claim-table.js';
import { TABLE_REF } from '../../platform/git/claims-seen.js';
import { Git, inputOf } from '../../platform/git/git.js';
import { inventoryOf } from '../../platform/git/inventory.js';
import { type LocalRepository, readLocal } from '../../platform/git/local.js';
import { type PushRemote, pushRemoteOf } from '../../platform/git/push-remote.js';
import { type Branch, branchesUnder, branchName, HEADS, REMOTES, readRefs } from '../../platform/git/refs.js';
import { fetchFrom, listRefs, originOf, type Remote, runRemote } from '../../platform/git/remote.js';
import { createBare } from '../../platform/git/scratch-repository.js';
import { requireModernGit } from '../../platform/git/version.js';
import { unique } from '../../util/collections.js';
import { githubToken, type Home } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { likelyMeant } from '../../util/text/words.js';
import { forgeOf, type Target, targetNamed } from '../open-forge.js';
import { repoOfPlace, withToken } from '../place-host.js';

/** Where `land` lands: where the clone pushes, or the repository itself. */
export interface LandingPlace {
  name: string;
  local: LocalRepository;
  /** Missing when it is the repository itself. */
  pushRemote: PushRemote | undefined;
  remote: Remote;
  /** A scratch repository whose `origin` is the place. Unlike the cached mirror, it locks nobody out while tests run. */
  git: Git;
  /** What the place's HEAD names, where that is its default branch. */
  head: string | undefined;
  /** The place on GitHub, or why GitHub is not asked. */
  host: Target | string;
}

const FETCHED = `${REMOTES}origin/`;

export async function openPlace(home: Home, scratch: string): Promise<LandingPlace> {
  await requireModernGit();
  const [local, place] = await Promise.all([readLocal(home.cwd), findPlace(home.cwd)]);
  const { bare, workingTree, gitFolder, objectFormat } = local;
  const pushRemote = bare ? undefined : await pushRemoteOf(local.git, workingTree ?? gitFolder);
  const repo = repoOfPlace(place, home.env);
  let host: LandingPlace['host'] = pushRemote
    ? "The remote is not on the GitHub API's host"
    : 'The branches are read from this repository itself';
  if (repo)
    host = githubToken(home.env) ? targetNamed(home, fullName(repo)) : 'Neither GITHUB_TOKEN nor GH_TOKEN is set';
  const reachable =
    typeof host === 'string' ? place.remote : withToken(place.remote, await (await forgeOf(host)).remote());
  const remote = { ...reachable, pushUrls: pushRemote?.pushUrls };
  // What an incomplete clone has would keep git from fetching what it lacks.
  const borrows = local.shallow || local.partial ? [] : [join(gitFolder, 'objects')];
  // The forecast's cache goes by the folder's name.
  const git = await createBare(join(scratch, basename(workingTree ?? gitFolder)), { objectFormat, borrows, remote });
  const answer = place.headIsDefault
    ? await runRemote(git, remote.url, ['ls-remote', '--symref', 'origin', 'HEAD'])
    : '';
  const head = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(answer)?.[1];
  return { name: place.name, local, pushRemote, remote, git, head, host };
}

/** The place's branches as they are now. */
export async function fetchBranches({ git, remote }: LandingPlace): Promise<Branch[]> {
  await fetchFrom(originOf(git, remote.url), [`+${HEADS}*:${FETCHED}*`], {
    flags: ['--prune', '--no-auto-maintenance'],
  });
  return branchesUnder(await readRefs(git), FETCHED);
}

function find(branches: readonly Branch[], typed: string, where: string): Branch {
  const [found] = [typed, branchName(typed)].flatMap((name) => branches.filter((branch) => branch.name === name));
  if (found) return found;
  const meant = likelyMeant(
    typed,
    branches.map(({ name }) => name),
  );
  throw new UsageError(`${where} has no branch "${typed}"${meant ? `: did you mean ${meant}?` : ''}`);
}

export interface Chosen {
  base: Branch;
  /** As the place has them. */
  pushed: Branch[];
  named: string[];
  /** Only the clone has them. */
  unpushed: string[];
}

/**
 * Leaves in the scratch repository the place's branches, and the clone's own copy of one that is named if that is newer.
 * The base is always the place's, so that commits which were never pushed to it do not go along.
 */
export async function chooseBranches(
  place: LandingPlace,
  asked: { refs: readonly string[]; base?: string; onNote: (message: string) => void },
): Promise<Chosen> {
  const { git, local, name, head } = place;
  const pushed = await fetchBranches(place);
  if (pushed.length === 0) throw new UsageError(`${name} has no branches yet: commit or push something first`);
  const own = local.shallow || local.partial || !place.pushRemote ? [] : copiesIn(local.refs, []);
  const theirs = pushed.map((branch) => ({ ...branch, remote: 'origin' }));
  const clone = inventoryOf(local);
  const inventory = { ...clone, name, copies: theirs, defaults: [head, ...clone.defaults] };
  const base = find(pushed, asked.base ?? defaultBranch(inventory), name);
  const named = unique(asked.refs.map((typed) => find([...pushed, ...own], typed, name).name));
  if (named.includes(base.name)) throw new UsageError(`${base.name} is the base: name the branches to land on it`);

  const copies = [...own.filter((copy) => named.includes(copy.name)), ...theirs];
  const { branches } = await selectBranches(
    git,
    { ...inventory, copies, remotes: ['origin'] },
    base.name,
    asked.onNote,
  );
  const stale = await readRefs(git);
  await git.run(['update-ref', '--stdin'], { input: inputOf(stale.map((ref) => `delete ${ref.name}`)) });
  await git.run(['update-ref', '--stdin'], {
    input: inputOf([base, ...branches].map((branch) => `create ${HEADS}${branch.name} ${branch.sha}`)),
  });
  const unpushed = own.map((copy) => copy.name).filter((each) => !pushed.some((branch) => branch.name === each));
  return { base, pushed, named, unpushed };
}

/** As after `git push`, the clone's copy of the remote's base follows. Then the claims on what has landed end. */
export async function catchUp(place: LandingPlace, baseName: string): Promise<void> {
  const { git, local, pushRemote, remote } = place;
  const branches = await fetchBranches(place);
  const base = find(branches, baseName, place.name);
  const clone = new Git(local.workingTree ?? local.gitFolder);
  const tracking = `${REMOTES}${pushRemote?.name}/${baseName}`;
  if (pushRemote && pushRemote.url === pushRemote.fetchUrl && local.refs.some(({ name }) => name === tracking)) {
    const store = { git: clone, remote: git.folder, address: place.name };
    await fetchFrom(store, [`+${FETCHED}${baseName}:${tracking}`], { flags: ['--no-auto-maintenance'] });
  }
  if ((await listRefs(originOf(git, remote.url), [TABLE_REF])).size === 0) return;
  // The clone knows what was committed in its working trees, and the place has branches that the clone never fetched.
  const { stillOpen } = await viewFrom(clone);
  await changeClaims(clone, async (live) => {
    const landed = await landedClaims(live, { git, base, branches });
    const claims = await stillOpen(live.filter((claim) => !landed.includes(claim)));
    return { claims: claims.length < live.length ? claims : undefined, result: undefined };
  });
}
