import { unique } from '../base/collections.js';
import { TowerError, UsageError } from '../base/errors.js';
import { folderFiles } from '../base/files.js';
import { refuseErrors } from '../base/problem.js';
import { loadSettings } from '../config/settings.js';
import { USUAL_DEFAULTS } from '../git/branches.js';
import type { Git } from '../git/git.js';
import { type Mirror, withMirror } from '../git/mirror.js';
import { commitFiles } from '../git/objects.js';
import type { Effect } from '../rules/effects.js';
import type { Sources } from '../rules/snapshot.js';
import { announce, entryFor, listing } from '../sweep/announcement.js';
import { findPlace } from '../sweep/place.js';
import { batchesOf, type Deletion, PUSHES_PER_RUN, pushOf } from '../sweep/pushes.js';
import { type Ground, type Survey, survey } from '../sweep/survey.js';
import type { BranchVerdict, SweepReport } from '../sweep/types.js';
import { createExecutor, type Outcome } from './execute.js';
import { type Target, withRepository } from './read-snapshot.js';
import { sourcesOf } from './sources.js';

export interface SweepGitHubOptions extends Target {
  apply: boolean;
  /** Stops the run between two writes. */
  signal?: AbortSignal;
}

export interface SweepGitOptions {
  cwd: string;
  cacheFolder: string;
  apply: boolean;
  onNote?: (message: string) => void;
}

/** How many pushes a run repeats without a branch that had spoilt them. */
const RETRIES_PER_RUN = 6;

const GIT_ALONE =
  "Judged on git's evidence alone: open pull requests and branch protection are not known. " +
  'For a repository on GitHub, use --repo OWNER/NAME.';

async function readGround(
  mirror: Mirror,
  repository: string,
  defaults: readonly (string | undefined)[],
): Promise<Ground> {
  const { git } = mirror;
  const branches = await mirror.branches();
  if (branches.length === 0) throw new UsageError(`${repository} has no branches yet: commit something first`);
  const [base] = defaults.flatMap((wanted) => branches.filter(({ name }) => name === wanted));
  if (!base) throw new UsageError(`cannot tell the default branch of ${repository}, so nothing was swept`);
  const settings = await loadSettings(commitFiles(git, base.sha));
  refuseErrors(settings.problems, `on ${base.name}; nothing is swept until it is fixed`);
  return { now: new Date(), git, base, branches, settings };
}

/** The branch whose ref the remote named in turning down a push. */
function culpritIn(batch: readonly Deletion[], { reason = '' }: Outcome): Deletion | undefined {
  const words = reason.split(/[\s:]+/);
  return batch.find(({ updates }) => updates.some(({ ref }) => words.includes(ref)));
}

async function carryOut(found: Survey, report: SweepReport, sources: Sources, signal?: AbortSignal): Promise<void> {
  /** The first outcome that is not `done`, if there is one. */
  async function setback(effects: readonly Effect[]): Promise<Outcome | undefined> {
    const { outcomes, retryAt } = await createExecutor(sources, { signal })(effects);
    const outcome = outcomes.find(({ status }) => status !== 'done');
    report.retryAt ??= retryAt;
    if (outcome?.status === 'deferred') report.again = true;
    else if (outcome?.reason) report.failures.push(outcome.reason);
    return outcome;
  }

  const batches = batchesOf(found);
  report.again ||= batches.length > PUSHES_PER_RUN;
  const queue = batches.slice(0, PUSHES_PER_RUN);
  let retries = 0;
  for (let batch = queue.shift(); batch; batch = queue.shift()) {
    const outcome = await setback([pushOf(batch)]);
    if (!outcome) {
      for (const { branch } of batch) branch.done = 'deleted';
      continue;
    }
    const culprit = culpritIn(batch, outcome);
    if (!culprit) {
      // The remote turned down the push as such, so more pushes would only press against a limit.
      report.again ||= report.branches.some(({ done }) => done === 'deleted');
      return;
    }
    if (outcome.status === 'deferred') keepMoved(culprit.branch);
    // A push is all or nothing, so the others go again without it.
    const others = batch.filter((deletion) => deletion !== culprit);
    if (others.length > 0 && retries++ < RETRIES_PER_RUN) queue.push(others);
  }

  const { announcement, graceDays, now } = found;
  if (!announcement) return;
  const waiting = found.toAnnounce.filter(({ verdict, done }) => verdict === 'stale' && !done);
  if (await setback(announce(announcement, waiting, graceDays, now))) return;
  const listed = new Set(listing(announcement, waiting, now).map(({ ref }) => ref));
  for (const branch of waiting)
    if (listed.has(branch.ref) && !entryFor(announcement, branch)) branch.done = 'announced';
}

function keepMoved(branch: BranchVerdict): void {
  branch.verdict = 'keep';
  branch.reason = 'it changed after it was judged';
}

async function sweep(
  repository: string,
  ground: Ground,
  sources: Sources,
  { apply, signal }: { apply: boolean; signal?: AbortSignal },
): Promise<SweepReport> {
  const found = await survey(ground);
  const { branches, failures, limit } = found;
  const report: SweepReport = { repository, applied: apply, branches, failures, again: limit !== undefined };
  if (limit) return { ...report, retryAt: limit.retryAt };
  if (apply) await carryOut(found, report, sources, signal);
  return { ...report, failures: unique(report.failures) };
}

/** Judges every branch of a repository on GitHub. Without `apply` it writes nothing. */
export function sweepGitHub(options: SweepGitHubOptions): Promise<SweepReport> {
  return withRepository(options, async (open) => {
    const { fullName, defaultBranch, archived } = open.repository;
    if (archived && options.apply) throw new UsageError(`${fullName} is archived, so its branches cannot be deleted`);
    const ground = await readGround(open.mirror, fullName, [defaultBranch]);
    return sweep(fullName, { ...ground, github: open.github }, sourcesOf(open, options), options);
  });
}

/** Enough for pushes, which are all that a sweep without GitHub plans. */
function gitAlone(git: Git): Sources {
  return {
    git,
    get github(): never {
      throw new TowerError('this takes GitHub: use --repo OWNER/NAME');
    },
    elsewhere: async () => undefined,
    thorough: true,
  };
}

/** Judges the branches of a clone's origin as they are now, or those of a repository that is bare or has no remote. */
export async function sweepGit(options: SweepGitOptions): Promise<SweepReport> {
  const { remote, name, workingTree, headIsDefault, checkedOut } = await findPlace(options.cwd);
  options.onNote?.(GIT_ALONE);
  return withMirror(remote, options.cacheFolder, async (mirror) => {
    const head = headIsDefault ? await mirror.defaultBranch() : undefined;
    const ground = await readGround(mirror, name, [head, ...USUAL_DEFAULTS]);
    const local = { checkedOut, workingTree: workingTree === undefined ? undefined : folderFiles(workingTree) };
    return sweep(name, { ...ground, ...local }, gitAlone(mirror.git), options);
  });
}
