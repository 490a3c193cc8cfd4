import { gatesOf } from '../../analysis/lanes/gates.js';
import { OVERRIDE_DEFINITION } from '../../analysis/lanes/override.js';
import { type CheckEffect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Sources } from '../../platform/forge/sources.js';
import { groupBy } from '../../util/collections.js';
import { listOf } from '../../util/text/words.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach, failureOf, mergeAdvice } from '../shared/each.js';
import type { Snapshot } from '../shared/snapshot.js';
import { readMergeGroups } from './merge-groups.js';
import { partsOf } from './parts.js';
import { type CheckResult, checkFor, notJudged, resultOf } from './verdict.js';

/** Without a verdict, a check is written only to take back a pass that may no longer be earned. */
async function isDue(forge: Forge, { sha, externalId }: CheckEffect, hasVerdict: boolean): Promise<boolean> {
  if (hasVerdict) return !(await forge.changes.showsCheck(sha, externalId));
  return (await forge.changes.ownCheck(sha))?.succeeded ?? false;
}

function subjectOf({ pulls }: Pick<CheckEffect, 'pulls'>): string {
  return `check of ${listOf(pulls.map((number) => `#${number}`))}`;
}

/**
 * The checks that differ from what GitHub shows, merge groups first because the queue waits for them. A pull request
 * that cannot be read holds only its own commit, and the merge groups that it is in.
 */
async function ensureChecks(snapshot: Snapshot, { git, forge }: Sources): Promise<Advice> {
  const { pulls, unread = [], settings, assessment, dependencies } = snapshot;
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
  const wanted = [...groupBy([...queued, ...verdicts], ({ sha }) => sha)].flatMap(
    ([sha, group]) => checkFor(sha, group) ?? [],
  );
  const enforced = new Set(
    all.filter((pull) => gatesOf(pull.teams, config).mode === 'enforce').map(({ number }) => number),
  );

  async function ensure(check: CheckEffect): Promise<Advice> {
    const hasVerdict = check.verdict === 'failure' || check.pulls.every((number) => judged.has(number));
    if (!hasVerdict && !check.pulls.some((number) => enforced.has(number))) return {};
    try {
      return { effects: (await isDue(forge, check, hasVerdict)) ? [check] : [] };
    } catch (error) {
      // GitHub may be showing a pass, so a check that holds is written even if it repeats the last.
      const holds = check.verdict === 'failure' || check.verdict === 'pending';
      return { ...failureOf(subjectOf(check))(error), effects: holds ? [check] : [] };
    }
  }
  const failures = [...dependencies].flatMap(([number, { failure }]) =>
    failure === undefined ? [] : `prerequisites of #${number}: ${failure}`,
  );
  const canBeOverridden = pulls.some(({ change }) => assessment.about(change).some(({ check }) => check));
  return mergeAdvice([
    { failures, labels: canBeOverridden ? [OVERRIDE_DEFINITION] : [] },
    await adviseOnEach(wanted, subjectOf, ensure),
  ]);
}

export const checks: Capability = { name: 'checks', phase: 'check', advise: ensureChecks };
