import { gatesOf } from '../../analysis/lanes/gates.js';
import { type CheckEffect, type Effect, WRITES_PER_RUN } from '../../platform/forge/effects.js';
import { READS_AT_ONCE } from '../../platform/forge/sources.js';
import type { Git } from '../../platform/git/git.js';
import { groupBy } from '../../util/collections.js';
import { oncePer } from '../../util/once.js';
import { listOf } from '../../util/text/words.js';
import type { Advice } from '../shared/advice.js';
import { adviseOnEach, mergeAdvice } from '../shared/each.js';
import type { Snapshot } from '../shared/snapshot.js';
import { readMergeGroups } from './merge-groups.js';
import { partsOf } from './parts.js';
import { type CheckResult, checkFor, notJudged, resultOf } from './verdict.js';

export interface Wanted {
  check: CheckEffect;
  /** Without a verdict, it is written only to take back a pass that may no longer be earned. */
  hasVerdict: boolean;
}

export function holds({ verdict }: Pick<CheckEffect, 'verdict'>): boolean {
  return verdict === 'failure' || verdict === 'pending';
}

export function subjectOf({ check }: Wanted): string {
  return `check of ${listOf(check.pulls.map((number) => `#${number}`))}`;
}

/**
 * What each commit should show: merge groups first, because the queue waits for them. A pull request
 * that cannot be read holds only its own commit, and the merge groups that it is in.
 */
export const wantedChecks = oncePer(async (snapshot: Snapshot, git: Git): Promise<Wanted[]> => {
  const { pulls, unread = [], settings, assessment } = snapshot;
  const { config } = settings;
  const judged = new Map<number, CheckResult>();
  for (const { number, change } of pulls) {
    const known = assessment.known.get(change);
    if (known && !known.unjudged) judged.set(number, resultOf(number, partsOf(change, assessment), known, config));
  }
  const all = [...pulls, ...unread.map((pull) => ({ ...pull, teams: [] }))];
  const verdicts = all.map(({ number, head }) => ({ sha: head.sha, ...(judged.get(number) ?? notJudged(number)) }));
  const queued = (await readMergeGroups(git, snapshot)).flatMap(({ sha, pulls: members }) =>
    verdicts.filter(({ pull }) => members.includes(pull)).map((verdict) => ({ ...verdict, sha })),
  );
  const enforced = new Set(
    all.filter((pull) => gatesOf(pull.teams, config).mode === 'enforce').map(({ number }) => number),
  );
  return [...groupBy([...queued, ...verdicts], ({ sha }) => sha)]
    .flatMap(([sha, group]) => checkFor(sha, group) ?? [])
    .flatMap((check) => {
      const hasVerdict = check.verdict === 'failure' || check.pulls.every((number) => judged.has(number));
      return hasVerdict || check.pulls.some((number) => enforced.has(number)) ? { check, hasVerdict } : [];
    });
});

/** Stops asking GitHub once more writes that `count` are due than a run can make, which leaves the run unfinished. */
export async function untilRunIsFull(
  wanted: readonly Wanted[],
  ensure: (one: Wanted) => Promise<Advice>,
  counts: (effect: Effect) => boolean = () => true,
): Promise<Required<Advice>> {
  const given: Advice[] = [];
  let due = 0;
  for (let at = 0; at < wanted.length && due <= WRITES_PER_RUN; at += READS_AT_ONCE.concurrency) {
    const advice = await adviseOnEach(wanted.slice(at, at + READS_AT_ONCE.concurrency), subjectOf, ensure);
    due += advice.effects?.filter(counts).length ?? 0;
    given.push(advice);
  }
  return mergeAdvice(given);
}
