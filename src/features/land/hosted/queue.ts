import { withChecking } from '../../../analysis/breakages/search/checking.js';
import { longLivedTest } from '../../../analysis/changes/long-lived.js';
import type { Finding } from '../../../analysis/findings/finding.js';
import { mergeBaseInto } from '../../../analysis/resolve/merge.js';
import { numbered } from '../../../platform/forge/numbers.js';
import { isAncestor } from '../../../platform/git/objects.js';
import { HEADS } from '../../../platform/git/refs.js';
import { code, plain } from '../../../util/text/markdown.js';
import { HOUR_MS, since } from '../../../util/time.js';
import type { Advice } from '../../shared/advice.js';
import { failureOf, mergeAdvice } from '../../shared/each.js';
import type { OpenPull } from '../../shared/snapshot.js';
import { Line } from './line.js';
import { mergeAll, treeOf } from './merges.js';
import { commentWriter, notedSetback, noticeOn, readSetback, setbackNotice, waitNotice } from './notices.js';
import { type Request, whoAsked } from './request.js';
import { deletionOf, driveTrain, type Train } from './train.js';
import type { Attempt, Landing } from './types.js';
import { holdsOn, reasonOf, unmetRules } from './waits.js';

/** What is not checked by then waits, and the next run goes on from the cache. */
const MOST_CHECKING_MS = 120_000;
const BEHIND = '**This is queued behind a full batch**, and is looked at once that has landed.';

function mayUpdate({ pull, request }: Attempt, { snapshot }: Landing): boolean {
  const isLongLived = longLivedTest(snapshot.settings.config, snapshot.repository.defaultBranch);
  return !request.pinned && request.at !== '' && !isLongLived(pull.head.ref);
}

/** The push that clears its way, where all that holds it is being behind, or a conflict whose resolution is certain. */
async function updateFor(
  pull: OpenPull,
  request: Request,
  holds: readonly Finding[],
  landing: Landing,
): Promise<Advice | undefined> {
  const { git, forge, base, snapshot } = landing;
  const { ref, sha } = pull.head;
  if (!mayUpdate({ pull, request }, landing) || !holds.every(({ detector }) => detector.clearedByUpdate))
    return undefined;
  const rules = { config: snapshot.settings.config, others: snapshot.branches.map((branch) => branch.sha) };
  const merged = await mergeBaseInto(git, { name: ref, sha }, base, { rules, cacheFolder: snapshot.cacheFolder });
  if (merged.kind === 'conflicts' && merged.conflicts.length > 0) {
    const faults = merged.conflicts.map(({ path, reason }) => `${code(path)}: ${plain(reason)}`);
    return { notices: [waitNotice(pull, [`Merge ${code(base.name)} into the branch yourself.`, ...faults])] };
  }
  if (merged.kind !== 'merged') return undefined;
  const write = await commentWriter(forge, pull);
  const refusal = await setbackNotice('refused', { pull, request }, landing);
  const ifRefused = (reason: string) =>
    write(
      refusal(
        `**This waits to land.** It needs ${code(base.name)} merged into it, and that push was refused: ${plain(reason)}`,
      ),
    );
  const updates = [{ ref: HEADS + ref, from: sha, to: merged.commit }];
  return {
    effects: [{ kind: 'push', number: pull.number, summary: `merge ${base.name} into ${ref}`, updates, ifRefused }],
    again: true,
  };
}

/** It is up to date and its checks are running, so it lands next. One that takes over an hour holds nobody up. */
async function isAboutToLand({ head }: OpenPull, { git, forge, base, snapshot }: Landing): Promise<boolean> {
  const pushed = snapshot.branches.find(({ sha }) => sha === head.sha)?.committedAt.toISOString();
  if (!pushed || since(pushed, snapshot.now) > HOUR_MS || !(await isAncestor(git, base.sha, head.sha))) return false;
  const states = (await forge.changes.otherChecks(head.sha)).map(({ state }) => state);
  return states.length === 0 || (states.includes('waiting') && !states.includes('failed'));
}

/** Where branches must be up to date, each merge puts all the others behind. So only one is updated at a time. */
async function updateNext(behind: readonly Attempt[], isTaken: boolean, landing: Landing): Promise<Advice[]> {
  const rule = `${code(landing.base.name)} takes only branches that are up to date with it.`;
  const advice: Advice[] = [];
  for (const attempt of behind) {
    const { pull, request } = attempt;
    const isNext = !isTaken && !advice.some(({ effects }) => effects);
    const update =
      isNext && (await updateFor(pull, request, [], landing).catch(failureOf(`landing of ${numbered(pull.number)}`)));
    const next = mayUpdate(attempt, landing) ? 'This one is updated in its turn.' : 'Merge it into the branch.';
    advice.push(update || { notices: [waitNotice(pull, [`${rule} ${next}`])] });
  }
  return advice;
}

/** Those on the train keep their order, so that a newcomer does not undo a test that is running. */
function inOrder(pulls: readonly OpenPull[], train: Train | undefined, { snapshot, base }: Landing): OpenPull[] {
  const numbers = new Map(pulls.map(({ ref, number }) => [ref, number]));
  const forecast = snapshot.assessment.scan.landingOrders.get(base.name)?.map((ref) => numbers.get(ref)) ?? [];
  const order = [...(train?.order ?? []), ...forecast, ...numbers.values()];
  return pulls.toSorted((a, b) => order.indexOf(a.number) - order.indexOf(b.number));
}

/** Puts into the line those that are asked for and ready, and tells the others why they wait. */
async function fill(
  line: Line,
  pulls: readonly OpenPull[],
  train: Train | undefined,
  landing: Landing,
): Promise<Advice[]> {
  const { git, forge, base, rules, snapshot } = landing;
  const { config } = snapshot.settings;
  const isLongLived = longLivedTest(config, snapshot.repository.defaultBranch);
  const turns = inOrder(pulls, train, landing);
  const behind: Attempt[] = [];
  let isAwaited = false;

  async function admit(pull: OpenPull, isSecondTurn: boolean): Promise<Advice> {
    if (line.queued.length >= config.landing.train.size) {
      // The notice of a setback is the only record of it, and must not be replaced.
      return (await notedSetback(forge, pull)) ? {} : { notices: [noticeOn(pull, BEHIND)] };
    }
    const request = await whoAsked(forge, pull, config, isLongLived);
    if (!request) return {};
    if (typeof request === 'string') return { notices: [waitNotice(pull, [request])] };
    const setback = await readSetback({ pull, request }, landing);
    if (setback === 'stands') return {};
    // A second refusal would undo the checks of all that were behind it.
    if (setback && !isSecondTurn && !train?.order.includes(pull.number)) {
      turns.push(pull);
      return {};
    }
    const holds = await holdsOn(pull, landing);
    const update = holds.length > 0 && (await updateFor(pull, request, holds, landing));
    if (update) return update;
    let reasons = holds.map(reasonOf);
    if (reasons.length === 0) reasons = await unmetRules(pull, landing);
    if (rules.needsUpToDate && reasons.length > 0) isAwaited ||= await isAboutToLand(pull, landing);
    else if (rules.needsUpToDate && (line.queued.length > 0 || !(await isAncestor(git, base.sha, pull.head.sha)))) {
      behind.push({ pull, request });
      return {};
    }
    if (reasons.length === 0) reasons = await line.add(pull, request);
    return reasons.length > 0 ? { notices: [waitNotice(pull, reasons)] } : {};
  }

  const advice: Advice[] = [];
  for (const [turn, pull] of turns.entries()) {
    advice.push(await admit(pull, turn >= pulls.length).catch(failureOf(`landing of ${numbered(pull.number)}`)));
  }
  return [...advice, ...(await updateNext(behind, isAwaited || line.queued.length > 0, landing))];
}

/** One run's part in landing these pull requests into their base. */
export function advanceQueue(pulls: readonly OpenPull[], train: Train | undefined, landing: Landing): Promise<Advice> {
  const { git, base, snapshot } = landing;
  const options = { cacheFolder: snapshot.cacheFolder, withinMs: MOST_CHECKING_MS };
  return withChecking(git, `${snapshot.repository.fullName}\n${base.name}\nlanding`, options, async (checking) => {
    const line = new Line(checking, landing, await treeOf(git, base.sha));
    const waits = await fill(line, pulls, train, landing);
    if (line.queued.length > 0 && snapshot.settings.config.landing.train.checks.length > 0) {
      return mergeAdvice([...waits, await driveTrain(line, train, landing)]);
    }
    return mergeAdvice([...waits, await mergeAll(line.queued, landing), { effects: train && [deletionOf(train)] }]);
  });
}
