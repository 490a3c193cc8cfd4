import { type Effect, PRIORITIES, type Priority } from '../platform/forge/effects.js';

/** What GitHub allows an account to create in an hour. */
export const WRITES_PER_HOUR = 500;

/**
 * The share of the hour's writes past which a priority waits. The last tenth is left to other workflows. Only taking
 * back a pass never waits, as the count comes from the ledger, which could be forged. First statuses stop before
 * ordinary writes do, so that hundreds of them cannot hold up every comment for an hour.
 */
const CEILINGS: Record<Priority, number> = {
  revoke: Infinity,
  verdict: 0.9,
  status: 0.76,
  ordinary: 0.86,
  tidy: 0.7,
  spare: 0.5,
};

/** The shares of the hour's calls that are left over: by checks for other workflows, and by the rest for checks too. */
export const CALLS_LEFT = { byChecks: 0.1, byTheRest: 0.2 };

function priorityOf({ priority = 'ordinary' }: Effect): Priority {
  return priority;
}

/** Those of one priority keep their order. */
export function mostUrgentFirst(effects: readonly Effect[]): Effect[] {
  return effects.toSorted((a, b) => PRIORITIES.indexOf(priorityOf(a)) - PRIORITIES.indexOf(priorityOf(b)));
}

/** `spent` is the share of the hour's writes that has been made. Git's pushes are not among those. */
export function fitsInHour(effect: Effect, spent: number): boolean {
  return effect.kind === 'push' || spent < CEILINGS[priorityOf(effect)];
}
