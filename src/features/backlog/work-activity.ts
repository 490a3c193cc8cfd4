import type { Forge } from '../../platform/forge/forge.js';
import { isIdle } from '../../platform/forge/idle.js';
import type { Issue } from '../../platform/forge/model.js';
import { TowerError } from '../../util/errors.js';
import { sameName } from '../../util/text/words.js';
import { awaitsMerge, isQuiet, lastComment, latest } from '../shared/activity.js';
import type { Snapshot } from '../shared/snapshot.js';
import { findStandingComment } from '../shared/standing-comment.js';
import { HOLD_LABEL } from './holds.js';
import type { WorkInProgress } from './work-in-progress.js';
import { inProgressLabels, isMarkedTaken } from './work-labels.js';

export const STALLED_TOPIC = 'stalled';

export interface Activity {
  /** `released`: we gave up a stalled claim, and nobody has taken the work since. */
  status: 'unclaimed' | 'running' | 'stalled' | 'released';
  lastActivity: string;
  /** It is quiet only because its pull request waits for a person. */
  awaitsMerge?: boolean;
  /** Why it could not be read. It then counts as running, so that nobody is offered work that may be taken. */
  failure?: string;
}

/** The clock starts with an assignment or its label, and again when a hold ends: time spent waiting is no stall. */
async function lastStart(forge: Forge, issue: Issue): Promise<string | undefined> {
  const marks = inProgressLabels(issue);
  return (await forge.issues.events(issue)).findLast(
    ({ kind, label }) =>
      kind === 'assigned' || marks.includes(label ?? '') || (kind === 'unlabeled' && sameName(label ?? '', HOLD_LABEL)),
  )?.createdAt;
}

/** Whether our notice released the work as it now is. Talk takes no issue: an assignment, a branch or a commit does. */
async function isReleased(
  forge: Forge,
  issue: Issue,
  claim: WorkInProgress | undefined,
  lastWork: string,
): Promise<boolean> {
  if (isMarkedTaken(issue) || issue.commentCount === 0) return false;
  const standing = await findStandingComment(forge, issue);
  const { quietSince, branch } = standing?.sections.find(({ topic }) => topic === STALLED_TOPIC)?.facts ?? {};
  if (claim?.branch && !claim.resume && claim.branch !== branch) return false;
  return typeof quietSince === 'string' && Date.parse(quietSince) >= Date.parse(lastWork);
}

/** Asks GitHub only where the listings and git leave the answer open. */
export async function readActivity(
  { issue, claim, holder }: { issue: Issue; claim: WorkInProgress | undefined; holder: string | undefined },
  snapshot: Snapshot,
  forge: Forge,
): Promise<Activity> {
  const merged = snapshot.merged?.get(issue.number)?.[0];
  if (merged) return { status: 'running', lastActivity: merged.mergedAt };
  if (claim?.failure) throw new TowerError(claim.failure);
  const isAssigned = isMarkedTaken(issue);
  if (!isAssigned && !claim) return { status: holder ? 'running' : 'unclaimed', lastActivity: latest(issue.updatedAt) };
  const pulls = claim?.pulls ?? [];
  const lastWork = latest(issue.createdAt, claim?.resume?.committedAt, ...pulls.map(({ createdAt }) => createdAt));
  // A claim expires by itself, so one that is live is a sign of life.
  if (holder || !isQuiet(lastWork, snapshot)) return { status: 'running', lastActivity: lastWork };
  for (const pull of pulls) {
    if (await awaitsMerge(pull, snapshot)) return { status: 'running', lastActivity: lastWork, awaitsMerge: true };
  }
  if (await isReleased(forge, issue, claim, lastWork)) return { status: 'released', lastActivity: lastWork };
  // Git does not record when a branch was cut, so one without commits may be a minute old.
  if (!isAssigned && !claim?.resume) return { status: 'running', lastActivity: lastWork };

  const lastChange = latest(lastWork, issue.updatedAt, ...pulls.map(({ updatedAt }) => updatedAt));
  if (isQuiet(lastChange, snapshot) && isIdle({ ...issue, updatedAt: lastChange }, snapshot.now)) {
    return { status: 'stalled', lastActivity: lastChange };
  }
  const signs = await Promise.all([
    lastStart(forge, issue),
    ...[issue, ...pulls].map((item) => lastComment(forge, item)),
  ]);
  const lastActivity = latest(lastWork, ...signs);
  return { status: isQuiet(lastActivity, snapshot) ? 'stalled' : 'running', lastActivity };
}
