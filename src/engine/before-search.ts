import { conclude } from '../analysis/assessment/assessment.js';
import type { Change } from '../analysis/changes/types.js';
import { CROWD } from '../analysis/forecast/types.js';
import { othersIn } from '../features/check/parts.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import { parseSections } from '../features/shared/standing-comment.js';
import type { Effect } from '../platform/forge/effects.js';
import type { Ledger } from '../platform/forge/ledger.js';
import { forAdvice } from '../platform/forge/with-ledger.js';
import { assessWithinQuota } from './assess-within-quota.js';
import { sparingDuplicates } from './duplicates.js';
import { itemOf } from './describe.js';
import type { Plan } from './plan.js';

/** For the capabilities that need no queue. */
export function withoutQueue(snapshot: Snapshot, ledger: Ledger): Snapshot {
  const { hosted } = snapshot.assessment;
  const assessment = {
    ...snapshot.assessment,
    hosted: hosted && { ...hosted, forge: forAdvice(hosted.forge, ledger) },
  };
  return { ...snapshot, assessment, awaitsBreakages: true };
}

/**
 * Only the pull requests that have just got a verdict, and those that they meet. A breakage can change the queue, so a
 * comment on any other would be reworded before the search and back again after it, in every run.
 */
export async function withNews(snapshot: Snapshot, ledger: Ledger, written: readonly Effect[]): Promise<Snapshot> {
  const { assessment: examined } = snapshot;
  const judged = new Set(written.flatMap((effect) => (effect.kind === 'check' ? effect.pulls : [])));
  const told = new Set<Change>();
  for (const { change } of snapshot.pulls.filter(({ number }) => judged.has(number))) {
    const findings = examined.about(change).filter(({ detector }) => detector.comment?.opens);
    const others = othersIn(findings, change);
    if (findings.length > 0) for (const each of [change, ...(others.length > CROWD ? [] : others)]) told.add(each);
  }
  const pulls = snapshot.pulls.filter(({ change }) => told.has(change));
  if (pulls.length === 0) return { ...snapshot, pulls };
  // A copy, because what the queue reads from the ledger must not reach the checks.
  const known = new Map([...examined.known].map(([change, it]) => [change, { ...it, findings: [...it.findings] }]));
  const { assessment } = await assessWithinQuota({ ...snapshot, assessment: conclude({ ...examined, known }) }, ledger);
  return { ...snapshot, pulls, assessment, awaitsBreakages: true };
}

function standingText(effect: Effect): string | undefined {
  const isComment = effect.kind === 'comment' || effect.kind === 'edit-comment';
  return isComment && parseSections(effect.body).length > 0 ? effect.body : undefined;
}

/** A pass reads each item once, so what would build on one that it has written to is left to the next pass. */
export function following(earlier: readonly Effect[], plan: Plan): Plan {
  const touched = new Set(earlier.map(itemOf));
  const commented = new Map(earlier.filter(standingText).map((effect) => [itemOf(effect), standingText(effect)]));
  const created = new Set(earlier.flatMap((effect) => (effect.kind === 'create-label' ? effect.name : [])));
  let { again } = plan;
  const effects = sparingDuplicates([...earlier, ...plan.effects])
    .slice(earlier.length)
    .filter((effect) => {
      if (effect.kind === 'create-label') return !created.has(effect.name);
      const [item, text] = [itemOf(effect), standingText(effect)];
      const waits = effect.kind === 'merge' ? touched.has(item) : text !== undefined && commented.has(item);
      again ||= waits && (text === undefined || text !== commented.get(item));
      return !waits;
    });
  return { ...plan, effects, again };
}
