import { readOverride } from '../../analysis/lanes/override.js';
import { type CheckEffect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Sources } from '../../platform/forge/sources.js';
import { groupBy } from '../../util/collections.js';
import { listOf } from '../../util/text/words.js';
import type { Advice } from '../shared/advice.js';
import { adviseOnEach, failureOf, mergeAdvice } from '../shared/each.js';
import type { Snapshot } from '../shared/snapshot.js';
import { gatesOf } from './gates.js';
import { readMergeGroups } from './merge-groups.js';
import { checkFor, notJudged, type Verdict, verdictOf } from './verdict.js';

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
export async function ensureChecks(
  { findings, unjudged }: Required<Advice>,
  snapshot: Snapshot,
  { git, forge }: Sources,
): Promise<Advice> {
  const { pulls, unread = [], settings } = snapshot;
  const { config } = settings;
  const findingsOf = groupBy(findings, ({ pull }) => pull);
  const judged = new Map<number, Verdict>();
  const judging = await adviseOnEach(
    pulls.filter(({ number }) => !unjudged.includes(number)),
    ({ number }) => subjectOf({ pulls: [number] }),
    async (pull) => {
      const override = await readOverride(forge, pull, config);
      judged.set(pull.number, verdictOf(pull, findingsOf.get(pull.number) ?? [], override, config));
      return {};
    },
  );
  const all = [...pulls, ...unread.map((pull) => ({ ...pull, teams: [] }))];
  const verdicts = all.map(({ number, head }) => ({ sha: head.sha, ...(judged.get(number) ?? notJudged(number)) }));
  const queued = (await readMergeGroups(git, snapshot)).flatMap(({ sha, pulls: members }) =>
    verdicts.filter(({ pull }) => members.includes(pull)).map((verdict) => ({ ...verdict, sha })),
  );
  const wanted = [...groupBy([...queued, ...verdicts], ({ sha }) => sha)].flatMap(
    ([sha, group]) => checkFor(sha, group) ?? [],
  );
  const enforced = new Set(all.filter((pull) => gatesOf(pull, config).mode === 'enforce').map(({ number }) => number));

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
  return mergeAdvice([judging, await adviseOnEach(wanted, subjectOf, ensure)]);
}
