import { type Assessment, conclude } from '../analysis/assessment/assessment.js';
import { type Examination, withBreakages } from '../analysis/assessment/examine.js';
import type { Advice } from '../features/shared/advice.js';
import { failureOf } from '../features/shared/each.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import type { Effect } from '../platform/forge/effects.js';
import type { Ledger } from '../platform/forge/ledger.js';
import type { Sources } from '../platform/forge/sources.js';
import { assessWithinQuota } from './assess-within-quota.js';

/** What is left then is unchecked, and a run with the same cache goes on from there. */
const MOST_MS = 120_000;

export interface BreakageOptions {
  /** Look for breakages once the verdicts are written, unless the repository's settings say not to. */
  deep?: boolean;
  /** Aborted when a newer run of the repository waits, whose verdicts the checkers must not delay. */
  giveWay?: AbortSignal;
  /** Stops the run between two writes. */
  signal?: AbortSignal;
}

interface Assessed {
  /** With the queue. */
  later: Snapshot;
  /** For the checks, if breakages were looked for. It holds nothing that was read from the ledger. */
  forChecks?: Snapshot;
  advice: Advice;
}

/** The assessment for all that follows the verdicts. If the search for breakages is cut short, it goes without them. */
export async function assessForRun(snapshot: Snapshot, ledger: Ledger, options: BreakageOptions): Promise<Assessed> {
  const { assessment: examined, settings } = snapshot;
  const advice: Advice = {};
  async function withQueue(examination: Examination): Promise<Assessment> {
    const { assessment, again } = await assessWithinQuota({ ...snapshot, assessment: conclude(examination) }, ledger);
    advice.again ||= again;
    return assessment;
  }
  const isWanted = !!options.deep && settings.config.breakages.enabled;
  if (isWanted) {
    const signal = AbortSignal.any([options.signal, options.giveWay].filter((it) => !!it));
    try {
      const { assessDeeply } = await import('../analysis/assessment/deep.js');
      const assessment = await assessDeeply(examined, { signal, withinMs: MOST_MS }, withQueue);
      // Only the App is called again by itself, with its cache.
      advice.again ||= assessment.ranOutOfTime && !!options.giveWay;
      const judged = assessment.deep && conclude(await withBreakages(examined, assessment.deep));
      return { later: { ...snapshot, assessment }, forChecks: judged && { ...snapshot, assessment: judged }, advice };
    } catch (error) {
      Object.assign(advice, signal.aborted ? { again: true } : failureOf('breakages')(error));
    }
  }
  return { later: { ...snapshot, assessment: await withQueue(examined), awaitsBreakages: isWanted }, advice };
}

/** GitHub may not show a check a moment after it was written, so those of this run are not asked for. */
export function showing(sources: Sources, written: readonly Effect[], isProvisional = false): Sources {
  const checks = new Map(
    written.flatMap((effect) => (effect.kind === 'check' ? [[effect.sha, { ...effect, isProvisional }] as const] : [])),
  );
  const { changes } = sources.forge;
  const ownCheck = async (sha: string) => checks.get(sha) ?? changes.ownCheck(sha);
  const lastSeenCheck = async (sha: string) => checks.get(sha) ?? changes.lastSeenCheck(sha);
  return { ...sources, forge: { ...sources.forge, changes: { ...changes, ownCheck, lastSeenCheck } } };
}
