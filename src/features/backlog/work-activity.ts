import type { Forge } from '../../platform/forge/forge.js';
import { isIdle } from '../../platform/forge/idle.js';
import type { Issue, Item } from '../../platform/forge/model.js';
import { TowerError } from '../../util/errors.js';
import { leadingMarker } from '../../util/text/marker.js';
import { sameName } from '../../util/text/words.js';
import { HOUR_MS, since } from '../../util/time.js';
import type { Snapshot } from '../shared/snapshot.js';
import { findStandingComment } from '../shared/standing-comment.js';
import type { WorkInProgress } from './work-in-progress.js';
import { HOLD_LABEL } from './holds.js';

export const STALLED_TOPIC = 'stalled';

export interface Activity {
  /** `released`: we gave up a stalled claim, and nobody has taken the work since. */
  status: 'unclaimed' | 'running' | 'stalled' | 'released';
  lastActivity: string;
  /** Why it could not be read. It then counts as running, so that nobody is offered work that may be taken. */
  failure?: string;
}

export function latest(first: string, ...others: (string | undefined)[]): string {
  const times = [first, ...others].flatMap((time) => (time ? Date.parse(time) : []));
  return new Date(times.reduce((a, b) => Math.max(a, b))).toISOString();
}

async function lastComment(forge: Forge, item: Item): Promise<string | undefined> {
  if (item.commentCount === 0) return undefined;
  for (const { body, author, createdAt } of (await forge.issues.comments(item)).toReversed()) {
    // The marker matters too, since we may act under the account that the agents use.
    if (!leadingMarker(body) || !(await forge.people.speaksForUs(author))) return createdAt;
  }
  return undefined;
}

/** The clock starts with an assignment, and again when a hold ends: time spent waiting is no stall. */
async function lastStart(forge: Forge, issue: Issue): Promise<string | undefined> {
  return (await forge.issues.events(issue)).findLast(
    ({ kind, label }) => kind === 'assigned' || (kind === 'unlabeled' && sameName(label ?? '', HOLD_LABEL)),
  )?.createdAt;
}

/** Whether our notice released the work as it now is. Talk takes no issue: an assignment, a branch or a commit does. */
async function isReleased(
  forge: Forge,
  issue: Issue,
  claim: WorkInProgress | undefined,
  lastWork: string,
): Promise<boolean> {
  if (issue.assignees.length > 0 || issue.commentCount === 0) return false;
  const standing = await findStandingComment(forge, issue);
  const { quietSince, branch } = standing?.sections.find(({ topic }) => topic === STALLED_TOPIC)?.facts ?? {};
  if (claim?.branch && !claim.resume && claim.branch !== branch) return false;
  return typeof quietSince === 'string' && Date.parse(quietSince) >= Date.parse(lastWork);
}

/** Asks GitHub only where the listings and git leave the answer open. */
export async function readActivity(
  issue: Issue,
  claim: WorkInProgress | undefined,
  { now, settings }: Snapshot,
  forge: Forge,
): Promise<Activity> {
  if (claim?.failure) throw new TowerError(claim.failure);
  const isAssigned = issue.assignees.length > 0;
  if (!isAssigned && !claim) return { status: 'unclaimed', lastActivity: latest(issue.updatedAt) };
  const isQuiet = (time: string): boolean => since(time, now) > settings.config.stalled.hours * HOUR_MS;
  const pulls = claim?.pulls ?? [];
  const lastWork = latest(issue.createdAt, claim?.resume?.committedAt, ...pulls.map(({ createdAt }) => createdAt));
  if (!isQuiet(lastWork)) return { status: 'running', lastActivity: lastWork };
  if (await isReleased(forge, issue, claim, lastWork)) return { status: 'released', lastActivity: lastWork };
  // Git does not record when a branch was cut, so one without commits may be a minute old.
  if (!isAssigned && !claim?.resume) return { status: 'running', lastActivity: lastWork };

  const lastChange = latest(lastWork, issue.updatedAt, ...pulls.map(({ updatedAt }) => updatedAt));
  if (isQuiet(lastChange) && isIdle({ ...issue, updatedAt: lastChange }, now)) {
    return { status: 'stalled', lastActivity: lastChange };
  }
  const signs = await Promise.all([
    lastStart(forge, issue),
    ...[issue, ...pulls].map((item) => lastComment(forge, item)),
  ]);
  const lastActivity = latest(lastWork, ...signs);
  return { status: isQuiet(lastActivity) ? 'stalled' : 'running', lastActivity };
}
