import pMap from 'p-map';
import { groupBy } from '../base/collections.js';
import type { Finding } from '../rules/advice.js';
import { CHECK_NAME, type CheckEffect } from '../rules/effects.js';
import { readOverride } from '../rules/override.js';
import { READS_AT_ONCE, type Snapshot, type Sources } from '../rules/snapshot.js';
import { readMergeGroups } from './merge-groups.js';
import { checkFor, verdictOf } from './verdict.js';

/** The checks that differ from what GitHub shows, merge groups first because the queue waits for them. */
export async function ensureChecks(
  findings: readonly Finding[],
  snapshot: Snapshot,
  { git, github }: Sources,
): Promise<CheckEffect[]> {
  const { config } = snapshot.settings;
  const findingsOf = groupBy(findings, ({ pull }) => pull);
  const verdicts = await pMap(
    snapshot.pulls,
    async (pull) => {
      const override = await readOverride(github, pull, config);
      return { sha: pull.head.sha, ...verdictOf(pull, findingsOf.get(pull.number) ?? [], override, config) };
    },
    READS_AT_ONCE,
  );
  const queued = (await readMergeGroups(git, snapshot)).flatMap(({ sha, pulls }) =>
    verdicts.filter(({ pull }) => pulls.includes(pull)).map((verdict) => ({ ...verdict, sha })),
  );
  const wanted = [...groupBy([...queued, ...verdicts], ({ sha }) => sha)].flatMap(
    ([sha, group]) => checkFor(sha, group) ?? [],
  );
  const shown = await pMap(
    wanted,
    ({ sha, externalId }) => github.showsCheck(sha, CHECK_NAME, externalId),
    READS_AT_ONCE,
  );
  return wanted.filter((_, index) => !shown[index]);
}
