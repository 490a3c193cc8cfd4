import pMap from 'p-map';
import { awaited } from '../../analysis/dependencies/dependencies.js';
import type { Effect } from '../../platform/forge/effects.js';
import { isIdle } from '../../platform/forge/idle.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import { READS_AT_ONCE, type Sources } from '../../platform/forge/sources.js';
import { REQUEST_LABEL } from '../../platform/squad/request-format.js';
import { oncePer } from '../../util/once.js';
import { leadingMarker } from '../../util/text/marker.js';
import { sameName } from '../../util/text/words.js';
import { latest } from '../shared/activity.js';
import { asFailure } from '../shared/each.js';
import { HAND_OVER_KIND } from '../shared/handed-over.js';
import type { Snapshot } from '../shared/snapshot.js';
import type { WorkItem } from '../shared/work-item.js';
import { HOLD_LABEL } from './holds.js';
import { Parents } from './parents.js';
import { priorityFinder } from './priority.js';
import { readTriage } from './triage.js';
import { type Activity, readActivity } from './work-activity.js';
import { readWorkInProgress } from './work-in-progress.js';
import { inProgressLabels } from './work-labels.js';
import { branchNameFor, countUnblocked, stateOf, type WorkFacts } from './work-state.js';

/** Requests have their own list, and our own issues are no work, but for those handed to a team. */
function isWork(issue: Issue): boolean {
  const marker = leadingMarker(issue.body);
  return !hasLabel(issue, REQUEST_LABEL) && (!marker || marker.kind === HAND_OVER_KIND);
}

/** What is known of each open issue, apart from its activity, which may cost calls. */
export const readGroundwork = oncePer(
  async (snapshot: Snapshot, sources: Sources): Promise<Omit<WorkFacts, 'activity'>[]> => {
    const { dependencies } = snapshot;
    const holders = new Map(snapshot.claims.map(({ issue, holder }) => [issue, holder]));
    const [triage, claims] = await Promise.all([readTriage(snapshot, sources), readWorkInProgress(snapshot, sources)]);
    const all = snapshot.issues.filter(isWork).map((issue) => ({
      issue,
      triage: triage.get(issue.number),
      dependencies: dependencies.get(issue.number),
      claim: claims.get(issue.number),
      holder: holders.get(issue.number),
      merged: snapshot.merged?.get(issue.number)?.[0],
    }));
    return withParentHolds(all, snapshot);
  },
);

function withParentHolds<T extends Omit<WorkFacts, 'activity'>>(all: readonly T[], { repository }: Snapshot): T[] {
  const parents = new Parents(all, repository.fullName);
  return all.map((facts) => ({ ...facts, parentHold: parents.holdOn(facts.issue) }));
}

function isIdleWork({ issue, activity }: WorkFacts, now: Date): boolean {
  return isIdle({ ...issue, updatedAt: latest(issue.updatedAt, activity.lastActivity) }, now);
}

/** An idle issue is left as it is: it may get no comment, and a claim is never taken away without one. */
export function isDueForRelease(facts: WorkFacts, { settings, repository, now }: Snapshot): boolean {
  if (!settings.config.stalled.release || isIdleWork(facts, now)) return false;
  return stateOf(facts, repository.fullName).state === 'stalled';
}

async function readFacts(snapshot: Snapshot, sources: Sources): Promise<WorkFacts[]> {
  const activityOf = (facts: Omit<WorkFacts, 'activity'>): Promise<Activity> =>
    readActivity(facts, snapshot, sources.forge).catch((error: unknown) => ({
      status: 'running',
      lastActivity: latest(facts.issue.updatedAt),
      ...asFailure(error),
    }));
  return pMap(
    await readGroundwork(snapshot, sources),
    async (facts) => ({ ...facts, activity: await activityOf(facts) }),
    READS_AT_ONCE,
  );
}

function itemsOf(all: readonly WorkFacts[], snapshot: Snapshot): WorkItem[] {
  const home = snapshot.repository.fullName;
  const unblockedBy = countUnblocked(snapshot.dependencies, home);
  const parents = new Parents(all, home);
  const priorityOf = priorityFinder(snapshot.settings.config.next);
  return all.map((facts) => {
    const { issue, triage, dependencies, claim, activity } = facts;
    const { state, reason } = stateOf(facts, home);
    const { failure } = activity;
    const teams = triage?.teams.map(({ name }) => name) ?? [];
    return {
      number: issue.number,
      title: issue.title,
      url: issue.url,
      teams,
      state,
      reason: failure ? `${reason} (its activity could not be read)`.trim() : reason,
      ...(failure && { failure }),
      idle: isIdleWork(facts, snapshot.now),
      waitsFor: awaited(dependencies).map(({ reference }) => reference),
      priority: priorityOf([issue, ...parents.above(issue).map((parent) => parent.issue)]),
      unblocks: unblockedBy(issue.number),
      assignees: issue.assignees,
      pulls: claim?.pulls.map(({ number }) => number) ?? [],
      branch: claim?.branch ?? branchNameFor(issue, teams[0]),
      resume: claim?.resume ?? null,
      lastActivity: activity.lastActivity,
    };
  });
}

/** The open issues as they stand, without requests and our own issues. */
export async function readWork(snapshot: Snapshot, sources: Sources): Promise<WorkItem[]> {
  return itemsOf(await readFacts(snapshot, sources), snapshot);
}

/** The same once this run has lifted its holds and released its claims: for a text that the run itself writes. */
export async function readWorkAfterRun(
  snapshot: Snapshot,
  sources: Sources,
  planned: readonly Effect[],
): Promise<WorkItem[]> {
  const lifted = new Set(
    planned.flatMap((it) => (it.kind === 'remove-label' && !it.repository && it.label === HOLD_LABEL ? it.number : [])),
  );
  const after = (await readFacts(snapshot, sources)).map((facts): WorkFacts => {
    const { issue, claim, activity } = facts;
    if (lifted.has(issue.number)) return withoutHold(facts, snapshot.now);
    if (!isDueForRelease(facts, snapshot)) return facts;
    const status = claim ? 'released' : 'unclaimed';
    const labels = issue.labels.filter((label) => !inProgressLabels(issue).includes(label));
    return { ...facts, issue: { ...issue, assignees: [], labels }, activity: { ...activity, status } };
  });
  return itemsOf(withParentHolds(after, snapshot), snapshot);
}

function withoutHold(facts: WorkFacts, now: Date): WorkFacts {
  const labels = facts.issue.labels.filter((label) => !sameName(label, HOLD_LABEL));
  const restarted = { status: 'running', lastActivity: now.toISOString() } as const;
  const activity = facts.activity.status === 'stalled' ? restarted : facts.activity;
  return { ...facts, issue: { ...facts.issue, labels }, activity };
}
