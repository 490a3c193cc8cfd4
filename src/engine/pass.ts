import { failureOf, mergeAdvice } from '../features/shared/each.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import type { Effect } from '../platform/forge/effects.js';
import type { Ledger } from '../platform/forge/ledger.js';
import { numbered } from '../platform/forge/numbers.js';
import { forgetItem, withLedger } from '../platform/forge/with-ledger.js';
import type { BreakageOptions } from './breakage-stage.js';
import { CALLS_LEFT, mostUrgentFirst, WRITES_PER_HOUR } from './budget.js';
import { type Done, executeChecksFirst } from './checks-first.js';
import { confirmingPasses } from './confirm-passes.js';
import { itemOf } from './describe.js';
import type { Allowance, Outcome } from './execute.js';
import { firstLook } from './first-look.js';
import type { OpenRepository, Target } from './open-forge.js';
import { sourcesOf } from './open-forge.js';
import { plan, type Stage } from './plan.js';
import { dropClosedHeads, type OnFailure } from './read-pulls.js';
import { type Reading, readSnapshot } from './read-snapshot.js';

export interface ReconcileOptions extends Target, BreakageOptions, Pick<Allowance, 'beforeWrite'> {
  dryRun?: boolean;
  /** Post each verdict as a commit status too, as the Action does. */
  withStatus?: boolean;
  /** Default: what GitHub allows. */
  writesPerHour?: number;
  /** Do the scheduled run's unhurried work too, and check more of the ledger. */
  thorough?: boolean;
  /** For a scheduler that drops runs: be thorough whenever a thorough run is due. */
  catchUp?: boolean;
}

export interface Pass extends Reading, Done {}

async function preview(stages: readonly Stage[]): Promise<Done> {
  const plans = [];
  for (const stage of stages) plans.push(await stage([]));
  const { effects, failures, hints, again } = mergeAdvice(plans);
  const outcomes = mostUrgentFirst(effects).map((effect): Outcome => ({ effect, status: 'planned' }));
  return { outcomes, failures, hints, again, whole: true };
}

/** A write that failed may still have taken effect, so its item is read again too. */
function noteWrites(ledger: Ledger, outcomes: readonly Outcome[]): void {
  for (const { effect } of outcomes) {
    if (/^[#!]/.test(itemOf(effect) ?? '') && 'number' in effect && effect.number) forgetItem(ledger, effect.number);
  }
}

/** Reads, plans, and makes the effects that `admit` lets through. */
export async function runPass(
  open: OpenRepository,
  ledger: Ledger,
  options: ReconcileOptions & Allowance,
  admit: (effect: Effect) => boolean = () => true,
): Promise<Pass> {
  const direct = open.forge.fresh();
  const forge = withLedger(direct, ledger);
  const { quota } = forge;
  quota.leave(CALLS_LEFT.byChecks);
  const failures: string[] = [];
  const sources = sourcesOf({ ...open, forge }, options);
  const onFailure: OnFailure = ({ number }, error) =>
    failures.push(...(failureOf(numbered(number))(error).failures ?? []));
  const { writesPerHour = WRITES_PER_HOUR } = options;
  const spentOfHour = (): number => (quota.isLimited ? ledger.writesInHour(quota.now()).length / writesPerHour : 0);
  const { dryRun, writesMade = 0 } = options;
  const ahead = dryRun || writesMade > 0 ? [] : await firstLook(open, sources, ledger, { ...options, spentOfHour });
  const reading = await readSnapshot(open, sources, { hurried: !dryRun, onFailure });
  const passOf = (done: Done): Pass => ({ ...reading, ...done, failures: [...failures, ...done.failures] });
  const withoutLedger: Snapshot['withoutLedger'] = async (include) =>
    (
      await readSnapshot(open, sourcesOf({ ...open, forge: direct }, options), {
        include,
        hurried: true,
        isSecond: true,
        onFailure,
      })
    ).snapshot;
  const written = ahead.map(({ effect }) => effect);
  const stages = plan({ ...reading.snapshot, withoutLedger }, sources, ledger, { ...options, written });
  if (dryRun) return passOf(await preview(stages));

  const allowance = { ...options, spentOfHour, writesMade: writesMade + ahead.length };
  const done = await executeChecksFirst(stages, confirmingPasses(sources, reading.snapshot), admit, allowance, ahead);
  if (done.whole) ledger.keepOnlyAsked();
  noteWrites(ledger, done.outcomes);
  await dropClosedHeads(open.mirror, await forge.changes.open());
  return passOf(done);
}
