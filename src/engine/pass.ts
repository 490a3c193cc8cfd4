import type { Ledger } from '../platform/github/ledger.js';
import { LedgerReader } from '../platform/github/ledger-reader.js';
import { failureOf } from '../features/shared/each.js';
import type { Effect } from '../platform/forge/effects.js';
import { type Done, executeChecksFirst } from './checks-first.js';
import { itemOf } from './describe.js';
import type { Allowance, Outcome } from './execute.js';
import { plan, type StagedPlan } from './plan.js';
import { dropClosedHeads } from './read-pulls.js';
import { type OpenRepository, type Reading, readSnapshot, type Target } from './read-snapshot.js';
import { sourcesOf } from './sources.js';

export interface ReconcileOptions extends Target {
  dryRun?: boolean;
  /** Read everything, as the timer does. */
  thorough?: boolean;
  /** Stops the run between two writes. */
  signal?: AbortSignal;
}

export interface Pass extends Reading, Done {}

async function preview(staged: StagedPlan): Promise<Done> {
  const rest = await staged.rest();
  return { ...rest, outcomes: [...staged.checks, ...rest.effects].map((effect) => ({ effect, status: 'planned' })) };
}

/** A write that failed may still have taken effect, so its item is read again too. */
async function noteWrites(github: LedgerReader, outcomes: readonly Outcome[]): Promise<void> {
  for (const { effect, status } of outcomes) {
    if (effect.kind === 'check' && status === 'done') await github.wroteCheck(effect.sha, effect.externalId);
    if (itemOf(effect)?.startsWith('#') && 'number' in effect && effect.number) github.wroteOn(effect.number);
  }
}

/** Reads, plans, and makes the effects that `admit` lets through. */
export async function runPass(
  open: OpenRepository,
  ledger: Ledger,
  options: ReconcileOptions & Allowance,
  admit: (effect: Effect) => boolean = () => true,
): Promise<Pass> {
  const github = new LedgerReader(options.connection, options.repo, ledger);
  await github.once('repository', async () => open.repository);
  const failures: string[] = [];
  const reading = await readSnapshot(
    { ...open, github },
    {
      hurried: !options.dryRun,
      onFailure: ({ number }, error) => failures.push(...(failureOf(`#${number}`)(error).failures ?? [])),
    },
  );
  const passOf = (done: Done): Pass => ({ ...reading, ...done, failures: [...failures, ...done.failures] });
  const sources = sourcesOf({ ...open, github }, options);
  const staged = await plan(reading.snapshot, sources);
  if (options.dryRun) return passOf(await preview(staged));

  const done = await executeChecksFirst(staged, sources, admit, options);
  await noteWrites(github, done.outcomes);
  await dropClosedHeads(open.mirror, await github.openPulls());
  return passOf(done);
}
