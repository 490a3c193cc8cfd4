import { type Assessment, assess } from '../../analysis/assessment/assessment.js';
import { withChecking } from '../../analysis/breakages/search/checking.js';
import { builtOnLongLived } from '../../analysis/changes/long-lived.js';
import type { Change } from '../../analysis/changes/types.js';
import { type Hopeful, hopefulsAmong, pullsOf } from '../../features/land/git/hopefuls.js';
import { foldersLeftBehind, moveBase } from '../../features/land/git/move-base.js';
import { planLanding, type Verification, verdictsOf } from '../../features/land/git/plan.js';
import type { LandReport } from '../../features/land/git/report.js';
import { isAncestor } from '../../platform/git/objects.js';
import { LeaseLost, PushRefused, retryLostRaces } from '../../platform/git/push.js';
import type { Home } from '../../util/environment.js';
import { TowerError, UsageError } from '../../util/errors.js';
import { withScratchFolder } from '../../util/scratch.js';
import { withGitScan } from '../queries/scan-git.js';
import { type Chosen, catchUp, chooseBranches, fetchBranches, type LandingPlace, openPlace } from './place.js';

export interface LandOptions extends Home {
  /** Empty for every branch. */
  refs: readonly string[];
  base?: string;
  /** The user's own build or tests, as a shell command. */
  verify?: string;
  /** Seconds for each run of it. */
  verifyTimeout?: number;
  apply: boolean;
  onNote: (message: string) => void;
  onProgress: (step: string) => void;
}

async function readPulls({ host }: LandingPlace): Promise<Assessment | undefined> {
  if (typeof host === 'string') return undefined;
  const { withGitHubScan } = await import('../queries/scan-github.js');
  return withGitHubScan(host, (examination) => assess(examination, ({ open }) => !open?.fromFork));
}

function readBranches(place: LandingPlace, { base, named }: Chosen, options: LandOptions): Promise<Assessment> {
  const { cwd, cacheFolder, onProgress } = options;
  const all = named.length === 0;
  // A branch with an open pull request is never dormant.
  const kinds = typeof place.host === 'string' ? (['longLived', 'dormant'] as const) : (['longLived'] as const);
  const branches = (ref: string): boolean => (all ? ref !== place.head : named.includes(ref));
  const question = { target: place.git.folder, base: base.name, branches, leaveOut: all ? kinds : [] };
  return withGitScan({ ...question, cwd, cacheFolder, onProgress }, (examination) => assess(examination));
}

/** Those that were named, in that order. Otherwise the queue, and then the rest. */
function inOrder({ named, base }: Chosen, scan: Assessment, pulls: Assessment | undefined): Change[] {
  if (named.length > 0) {
    return named.map((ref) => {
      const change = scan.changes.find((each) => each.ref === ref);
      if (!change) throw new UsageError(`${ref} shares no history with ${base.name}, so it cannot land there`);
      return change;
    });
  }
  function placeOf(change: Change): number {
    const [onGitHub] = pullsOf(pulls, change.ref).flatMap((pull) => pulls?.placeOf(pull) ?? []);
    return onGitHub ?? (pulls?.changes.length ?? 0) + (scan.placeOf(change) ?? scan.changes.length);
  }
  return scan.changes
    .filter(({ ref, landed, dormant }) => !landed && (!dormant || pullsOf(pulls, ref).length > 0))
    .sort((a, b) => placeOf(a) - placeOf(b));
}

/** Checking takes time, in which a branch may be deleted or rewritten. One that only gained commits still lands as judged. */
async function isWithdrawn(place: LandingPlace, { pushed }: Chosen, landing: readonly Hopeful[]): Promise<boolean> {
  const now = new Map((await fetchBranches(place)).map(({ name, sha }) => [name, sha]));
  for (const { name, sha } of pushed.filter((branch) => landing.some(({ ref }) => ref === branch.name))) {
    const tip = now.get(name);
    if (tip !== sha && !(tip && (await isAncestor(place.git, sha, tip)))) return true;
  }
  return false;
}

async function landOnce(place: LandingPlace, options: LandOptions, verification?: Verification): Promise<LandReport> {
  const { git, local, name, remote } = place;
  const { apply, cacheFolder, onProgress } = options;
  const own = place.pushRemote ? undefined : local.git;
  const chosen = await chooseBranches(place, options);
  const scan = await readBranches(place, chosen, options);
  const pulls = await readPulls(place);
  const changes = inOrder(chosen, scan, pulls);
  const longLived = scan.scan.leftOut?.longLived ?? [];
  const otherBases = chosen.pushed.filter((branch) => longLived.includes(branch.name));
  const builtOn = await builtOnLongLived(git, chosen.base.sha, otherBases);
  const hopefuls = await hopefulsAmong(git, changes, scan, pulls, builtOn);
  const tree = await git.text(['rev-parse', `${chosen.base.sha}^{tree}`]);
  const base = { name: chosen.base.name, commit: chosen.base.sha, tree, settings: scan.settings };

  async function isNewlyHeld(landing: readonly Hopeful[]): Promise<boolean> {
    const latest = verification && (await readPulls(place));
    const again = latest ? await hopefulsAmong(git, changes, scan, latest) : [];
    return again.some((now) =>
      landing.some((it) => it.ref === now.ref && (now.held || now.after.length > it.after.length)),
    );
  }
  const outcome = await withChecking(git, `${name}\nland`, { cacheFolder }, async (checking) => {
    const ground = { checking, base, onProgress };
    const line = await planLanding(ground, hopefuls, verification);
    const verdicts = verdictsOf(line);
    if (!apply || line.merged.length === 0) return { changes: verdicts, failure: null };
    const landing = line.merged.map(({ hopeful }) => hopeful);
    if ((await isNewlyHeld(landing)) || (await isWithdrawn(place, chosen, landing))) {
      throw new LeaseLost('a change was held or rewritten after we had looked at it');
    }
    try {
      await moveBase(ground, line.merged, { remote, objectFormat: local.objectFormat, own });
    } catch (error) {
      if (error instanceof PushRefused) return { changes: verdicts, failure: error.message };
      throw error;
    }
    return { changes: verdicts.map((it) => ({ ...it, done: it.verdict === 'land' })), failure: null };
  });
  const wouldLand = !apply && outcome.changes.some(({ verdict }) => verdict === 'land');
  const all = chosen.named.length === 0;
  const dormant = scan.changes.filter((it) => it.dormant && !it.landed && !changes.includes(it)).map(({ ref }) => ref);
  return {
    repository: name,
    base: base.name,
    applied: apply,
    ...outcome,
    leftOut: {
      dormant: [...(scan.scan.leftOut?.dormant ?? []), ...dormant],
      longLived,
      unpushed: all ? chosen.unpushed : [],
    },
    detached: own ? await foldersLeftBehind(own, base.name, wouldLand) : [],
    sawPullRequests: pulls !== undefined,
    verifyRuns: verification?.results.length ?? 0,
  };
}

/** Lands branches with git alone. Its only write to the base is one leased push, so it can be stopped at any point. */
export function land(options: LandOptions): Promise<LandReport> {
  const { verify: command, verifyTimeout: seconds, env, apply, onNote } = options;
  const verification = command
    ? { verify: { command, env, seconds }, results: [], blamed: new Map<string, string>() }
    : undefined;
  return withScratchFolder(async (scratch) => {
    const place = await openPlace(options, scratch);
    const report = await retryLostRaces('the base', () => landOnce(place, options, verification));
    if (typeof place.host === 'string') {
      onNote(
        `${place.host}, so open pull requests could not be seen: drafts, holding labels and reviews were not considered.`,
      );
    }
    // Even when nothing landed, as an earlier run may have been stopped just after its push.
    if (apply && !report.failure) {
      await catchUp(place, report.base).catch((error: unknown) => {
        if (!(error instanceof TowerError)) throw error;
        onNote(`The clone or its claims could not be brought up to date, so run this again: ${error.message}`);
      });
    }
    return report;
  });
}
