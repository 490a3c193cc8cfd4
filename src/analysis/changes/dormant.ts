import { DAY_MS } from '../../util/time.js';

export const DORMANT_DAYS = 30;

/** Measured from the newest commit and not from today, so that a repository at rest keeps its last work in view. */
export function dormantTest(lastCommits: readonly Date[]): (lastCommit: Date) => boolean {
  const newest = lastCommits.reduce((time, date) => Math.max(time, date.getTime() || 0), 0);
  return (lastCommit) => newest - lastCommit.getTime() > DORMANT_DAYS * DAY_MS;
}
