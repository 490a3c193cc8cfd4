import { failureOf } from '../features/shared/each.js';
import type { Effect } from '../platform/forge/effects.js';
import type { Ledger } from '../platform/forge/ledger.js';
import { forgetItem, withLedger } from '../platform/forge/with-ledger.js';
import { type Done, executeChecksFirst } from './checks-first.js';
import { itemOf } from './describe.js';
import type { Allowance, Outcome } from './execute.js';
import type { OpenRepository, Target } from './open-forge.js';
import { sourcesOf } from './open-forge.js';
import { plan, type StagedPlan } from './plan.js';
import { dropClosedHeads } from './read-pulls.js';
import { type Reading, readSnapshot } from './read-snapshot.js';

export interface ReconcileOptions extends Target {
  dryRun?: boolean;
  /** Read everything, as the scheduled run does. */
  thorough?: boolean;
  /** For a scheduler that drops runs: be thorough whenever a thorough run is due. */
  catchUp?: boolean;
  /** Stops the run between two writes. */
  signal?: AbortSignal;
}

export interface Pass extends Reading, Done {}

async function preview(staged: StagedPlan): Promise<Done> {
  const rest = await staged.rest();
  return { ...rest, outcomes: [...staged.checks, ...rest.effects].map((effect) => ({ effect, status: 'planned' })) };
}

/** A write that failed may still have taken effect, so its item is read again too. */
function noteWrites(ledger: Ledger, outcomes: readonly Outcome[]): void {
  for (const { effect } of outcomes) {
    if (itemOf(effect)?.startsWith('#') && 'number' in effect && effect.number) forgetItem(ledger, effect.number);
  }
}

/** Reads, plans, and makes the effects that `admit` lets through. */
export async function runPass(
  open: OpenRepository,
  ledger: Ledger,
  options: ReconcileOptions & Allowance,
  admit: (effect: Effect) => boolean = () => true,
): Promise<Pass> {
  const forge = withLedger(open.forge.fresh(), ledger);
  const failures: string[] = [];
  const sources = sourcesOf({ ...open, forge }, options);
  const reading = await readSnapshot(open, sources, {
    hurried: !options.dryRun,
    onFailure: ({ number }, error) => failures.push(...(failureOf(`#${number}`)(error).failures ?? [])),
  });
  const passOf = (done: Done): Pass => ({ ...reading, ...done, failures: [...failures, ...done.failures] });
  const staged = await plan(reading.snapshot, sources);
  if (options.dryRun) return passOf(await preview(staged));

  const done = await executeChecksFirst(staged, sources, admit, options);
  noteWrites(ledger, done.outcomes);
  await dropClosedHeads(open.mirror, await forge.changes.open());
  return passOf(done);
}
