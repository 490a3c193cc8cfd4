import { reviewersWho } from '../../analysis/findings/reviews-and-checks.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Item } from '../../platform/forge/model.js';
import { leadingMarker } from '../../util/text/marker.js';
import { HOUR_MS, since } from '../../util/time.js';
import type { OpenPull, Snapshot } from './snapshot.js';

export const AWAITS_MERGE = 'approved and green, waiting for a person to merge it';

export function latest(first: string, ...others: (string | undefined)[]): string {
  const times = [first, ...others].flatMap((time) => (time ? Date.parse(time) : []));
  return new Date(times.reduce((a, b) => Math.max(a, b))).toISOString();
}

/** Whether work whose last sign of life was at that time has been quiet for long enough to stall. */
export function isQuiet(time: string, { now, settings }: Snapshot): boolean {
  return since(time, now) > settings.config.stalled.hours * HOUR_MS;
}

export async function lastComment(forge: Forge, item: Item): Promise<string | undefined> {
  if (item.commentCount === 0) return undefined;
  for (const { body, author, createdAt } of (await forge.issues.comments(item)).toReversed()) {
    // The marker matters too, since we may act under the account that the agents use.
    if (!leadingMarker(body) || !(await forge.people.speaksForUs(author))) return createdAt;
  }
  return undefined;
}

/** Its author has nothing left to do. The assessment's forge is asked, since it may know the answers already. */
export async function awaitsMerge(pull: OpenPull, { assessment: { hosted } }: Snapshot): Promise<boolean> {
  if (!hosted || pull.draft || pull.change.baseConflicts.length > 0) return false;
  const { forge } = hosted;
  return (
    (await reviewersWho(forge, pull, 'approved')).length > 0 &&
    (await reviewersWho(forge, pull, 'changes-requested')).length === 0 &&
    (await forge.changes.otherChecks(pull.head.sha)).every(({ state }) => state === 'passed')
  );
}
