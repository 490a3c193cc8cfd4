import type { Effect } from '../platform/forge/effects.js';
import type { Ledger } from '../platform/forge/ledger.js';
import { messageOf } from '../util/errors.js';
import { LEDGER_WAS_WRONG } from './confirm-passes.js';
import { itemOf } from './describe.js';
import type { OpenRepository } from './open-forge.js';
import { type Pass, type ReconcileOptions, runPass } from './pass.js';
import { type RunReport, reportOf, withHint } from './report.js';

function mergedIn(outcomes: Pass['outcomes']): number[] {
  return outcomes.flatMap(({ effect, status }) => (effect.kind === 'merge' && status === 'done' ? effect.number : []));
}

/** GitHub closes a merged pull request's issues a moment later, and tells no workflow of it. */
function awaitsClosing(first: Pass, second: Pass): boolean {
  const merged = mergedIn(first.outcomes);
  const closed = first.snapshot.pulls.flatMap(({ number, closes }) => (merged.includes(number) ? closes : []));
  return second.snapshot.issues.some(({ number }) => closed.includes(number));
}

/** A second pass makes what follows from our writes, and puts the items that they changed into the ledger. */
export function needsSecondPass({ outcomes, again }: Pass, keepsLedger: boolean): boolean {
  if (mergedIn(outcomes).length > 0) return true;
  if (outcomes.some(({ reason }) => reason === LEDGER_WAS_WRONG)) return true;
  const unhindered = outcomes.every(({ status }) => status === 'done');
  const changedItems = outcomes.some(({ effect }) => !['check', 'status', 'create-label'].includes(effect.kind));
  return unhindered && changedItems && (again || keepsLedger);
}

/** What a write creates: its item and its marker. A standing comment is the same one whatever its topic. */
function creationOf(effect: Effect): string | undefined {
  if (effect.kind !== 'comment' && effect.kind !== 'create-issue') return undefined;
  return `${itemOf(effect)} ${/^.*?(?:-->|"topic"|$)/m.exec(effect.body)?.[0]}`;
}

/** GitHub may not show a write a moment later, so one that creates something is never repeated. */
function admitAfter(first: Pass): (effect: Effect) => boolean {
  const created = new Set(first.outcomes.flatMap(({ effect }) => creationOf(effect) ?? []));
  return (effect) => {
    const creation = creationOf(effect);
    return first.again && (creation === undefined || !created.has(creation));
  };
}

/** Reports on both passes. If this one fails, the first one's writes are still reported. */
export async function runSecondPass(
  open: OpenRepository,
  ledger: Ledger,
  options: ReconcileOptions,
  first: Pass,
): Promise<RunReport> {
  const repository = open.repository.fullName;
  const pushes = first.outcomes.map(({ effect }) => effect).filter((effect) => effect.kind === 'push');
  try {
    if (pushes.length > 0 || mergedIn(first.outcomes).length > 0)
      await open.mirror.fetch(['+refs/heads/*:refs/heads/*']);
    const writesMade = first.outcomes.length;
    const second = await runPass(open, ledger, { ...options, thorough: false, writesMade }, admitAfter(first));
    const outcomes = first.outcomes.filter(({ reason }) => reason !== LEDGER_WAS_WRONG);
    const report = reportOf(repository, { ...first, outcomes }, second);
    // This pass leaves out the scheduled run's own work, some of which may be left.
    const timerHasMore = first.again && pushes.some(({ number }) => !number);
    return { ...report, again: report.again || timerHasMore || awaitsClosing(first, second) };
  } catch (error) {
    const hint = `What follows from this run's writes is left to the next: ${messageOf(error)}`;
    return withHint({ ...reportOf(repository, first), again: true }, hint);
  }
}
