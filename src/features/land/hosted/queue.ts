import { withChecking } from '../../../analysis/breakages/search/checking.js';
import { longLivedTest } from '../../../analysis/changes/long-lived.js';
import type { Finding } from '../../../analysis/findings/finding.js';
import { mergeBaseInto } from '../../../analysis/resolve/merge.js';
import { numbered } from '../../../platform/forge/numbers.js';
import { HEADS } from '../../../platform/git/refs.js';
import { code, plain } from '../../../util/text/markdown.js';
import type { Advice } from '../../shared/advice.js';
import { failureOf, mergeAdvice } from '../../shared/each.js';
import type { OpenPull } from '../../shared/snapshot.js';
import { Line } from './line.js';
import { mergeAll, treeOf } from './merges.js';
import { commentWriter, notedSetback, noticeOn, readSetback, setbackNotice, waitNotice } from './notices.js';
import { type Request, whoAsked } from './request.js';
import { deletionOf, driveTrain, type Train } from './train.js';
import type { Landing } from './types.js';
import { holdsOn, reasonOf, unmetRules } from './waits.js';

/** What is not checked by then waits, and the next run goes on from the cache. */
const MOST_CHECKING_MS = 120_000;
const BEHIND = '**This is queued behind a full batch**, and is looked at once that has landed.';

/** The push that clears its way, where all that holds it is a conflict whose resolution is certain. */
async function updateFor(
  pull: OpenPull,
  request: Request,
  holds: readonly Finding[],
  landing: Landing,
): Promise<Advice | undefined> {
  const { git, forge, base, snapshot } = landing;
  const { ref, sha } = pull.head;
  const isLongLived = longLivedTest(snapshot.settings.config, snapshot.repository.defaultBranch);
  if (request.pinned || request.at === '' || isLongLived(ref)) return undefined;
  if (!holds.every(({ detector }) => detector.clearedByUpdate)) return undefined;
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
  const { forge, snapshot } = landing;
  const { config } = snapshot.settings;
  const isLongLived = longLivedTest(config, snapshot.repository.defaultBranch);
  const turns = inOrder(pulls, train, landing);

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
    if (reasons.length === 0) reasons = await line.add(pull, request);
    return reasons.length > 0 ? { notices: [waitNotice(pull, reasons)] } : {};
  }

  const advice: Advice[] = [];
  for (const [turn, pull] of turns.entries()) {
    advice.push(await admit(pull, turn >= pulls.length).catch(failureOf(`landing of ${numbered(pull.number)}`)));
  }
  return advice;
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
