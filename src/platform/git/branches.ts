import pMap from 'p-map';
import { groupBy, unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { type Git, GitError } from './git.js';
import { isAncestor, resolveCommit } from './objects.js';
import {
  type Branch,
  branchesUnder,
  branchName,
  HEADS,
  isQueueBranch,
  originFirst,
  REMOTES,
  type Ref,
} from './refs.js';

/** A branch as one place has it: a remote, or the repository itself when `remote` is undefined. */
export interface Copy extends Branch {
  remote: string | undefined;
}

export interface Inventory {
  name: string;
  copies: Copy[];
  /** The main remote first. */
  remotes: string[];
  /** Names for the default branch, the most trusted first. */
  defaults: (string | undefined)[];
  /** Where a tag or a commit id is looked up. */
  revisions: Git;
}

export interface Selection {
  base: string;
  baseSha: string;
  /** Each branch once, sorted by name, without the base and the merge queue's temporary branches. */
  branches: Branch[];
}

type Note = (message: string) => void;

export const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

export function copiesIn(refs: readonly Ref[], remotes: readonly string[]): Copy[] {
  return [undefined, ...remotes].flatMap((remote) =>
    branchesUnder(refs, remote === undefined ? HEADS : `${REMOTES}${remote}/`).map((one) => ({ ...one, remote })),
  );
}

/** Those that are configured, then those known only by their refs, as in a bundle. */
export function remotesIn(refs: readonly Ref[], configured: readonly string[]): string[] {
  const strays = branchesUnder(refs, REMOTES)
    .filter(({ name }) => !configured.some((remote) => name.startsWith(`${remote}/`)))
    .flatMap(({ name }) => name.split('/', 1));
  return originFirst(unique([...configured, ...strays]));
}

export async function selectBranches(
  git: Git,
  inventory: Inventory,
  wanted: string | undefined,
  note: Note,
): Promise<Selection> {
  if (inventory.copies.length === 0)
    throw new UsageError(`${inventory.name} has no branches yet: commit something first`);
  const byName = groupBy(inventory.copies, (copy) => copy.name);
  const { name: base, sha: baseSha } = await findBase(git, inventory, byName, wanted ?? defaultBranch(inventory), note);
  const others = [...byName].filter(([name]) => name !== base && !isQueueBranch(name));
  const folded = await pMap(others, ([, copies]) => fold(git, copies, inventory.remotes[0], note), { concurrency: 8 });
  const branches = new Map(folded.flat().map(({ name, sha, committedAt }) => [name, { name, sha, committedAt }]));
  return { base, baseSha, branches: [...branches.values()].sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

export function defaultBranch({ name, copies, remotes, defaults }: Inventory): string {
  const names = unique(copies.map((copy) => copy.name));
  const found = defaults.find((candidate) => candidate !== undefined && names.includes(candidate));
  if (found !== undefined) return found;
  // With a remote, a lone branch may be all that was fetched.
  if (names[0] !== undefined && names.length === 1 && remotes.length === 0) return names[0];
  throw new UsageError(`cannot tell the default branch of ${name}: name it with --base`);
}

async function findBase(
  git: Git,
  inventory: Inventory,
  byName: ReadonlyMap<string, Copy[]>,
  wanted: string,
  note: Note,
): Promise<{ name: string; sha: string }> {
  const copies = byName.get(wanted);
  if (copies) return newestBase(git, copies, note);
  const exact = inventory.copies.find(({ name, remote }) =>
    (remote === undefined ? [HEADS] : [`${remote}/`, `remotes/${remote}/`, `${REMOTES}${remote}/`]).some(
      (prefix) => `${prefix}${name}` === wanted,
    ),
  );
  if (exact) return exact;
  const plain = byName.get(branchName(wanted));
  if (plain) return newestBase(git, plain, note);
  const sha = await resolveCommit(inventory.revisions, wanted).catch((error: unknown) => {
    // Git dies of some text, such as `@{9999}`, instead of finding no commit.
    if (!(error instanceof GitError)) throw error;
  });
  if (sha !== undefined) return { name: wanted, sha };
  const { likelyMeant } = await import('../../util/text/words.js');
  const meant = likelyMeant(wanted, [...byName.keys()]);
  const advice = meant ? `did you mean ${meant}?` : 'give --base a branch that exists, or fetch it first';
  throw new UsageError(`${inventory.name} has no branch "${wanted}": ${advice}`);
}

/** Changes land on the remote's copy, so it wins unless the local one is simply ahead. */
async function newestBase(git: Git, copies: readonly Copy[], note: Note): Promise<Copy> {
  const local = copies.find((copy) => copy.remote === undefined);
  const remote = copies.find((copy) => copy.remote !== undefined);
  if (!local || !remote) return copies.reduce((first) => first);
  const ahead = await theOneAhead(git, local, remote);
  if (!ahead) note(`${local.name} and ${fullName(remote)} have diverged; the base is ${fullName(remote)}.`);
  return ahead ?? remote;
}

/** The copies of one name, local first. One that has diverged on a further remote is other work, listed on its own. */
async function fold(git: Git, copies: readonly Copy[], mainRemote: string | undefined, note: Note): Promise<Branch[]> {
  const [first, ...rest] = copies;
  if (!first) return [];
  let kept = first;
  const apart: Branch[] = [];
  for (const copy of rest) {
    const ahead = await theOneAhead(git, kept, copy);
    if (ahead) kept = ahead;
    else if (copy.remote !== mainRemote) apart.push({ ...copy, name: fullName(copy) });
    else {
      // A rebase or an amendment, on either side, leaves the later commit date.
      kept = copy.committedAt > kept.committedAt ? copy : kept;
      const taken = kept === copy ? fullName(copy) : 'the local branch';
      note(`${copy.name} and ${fullName(copy)} have diverged; taking ${taken}, which was committed last.`);
    }
  }
  return [kept, ...apart];
}

async function theOneAhead(git: Git, a: Copy, b: Copy): Promise<Copy | undefined> {
  if (a.sha === b.sha) return a;
  if (await isAncestor(git, a.sha, b.sha)) return b;
  return (await isAncestor(git, b.sha, a.sha)) ? a : undefined;
}

function fullName({ name, remote }: Copy): string {
  return remote === undefined ? name : `${remote}/${name}`;
}
