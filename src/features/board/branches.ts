import type { Scan } from '../../analysis/changes/types.js';
import type { Git } from '../../platform/git/git.js';
import { readCommits } from '../../platform/git/objects.js';
import { dayOf, since } from '../../util/time.js';
import type { BoardItem } from './types.js';

/** Without GitHub, a branch that has not landed is work, and its last commit is its only sign of activity. */
export async function readBranchItems(
  git: Git,
  { changes }: Scan,
  stalledAfterMs: number,
  now: Date,
): Promise<BoardItem[]> {
  const open = changes.filter(({ landed, landedEarlier }) => !landed && !landedEarlier);
  const commits = await readCommits(
    git,
    open.map(({ sha }) => sha),
  );
  return open.map(({ ref, sha, teams, files }) => {
    const { subject = '', committedAt = now.toISOString() } = commits.get(sha) ?? {};
    const stalled = since(committedAt, now) > stalledAfterMs;
    return {
      kind: 'branch',
      number: null,
      title: subject,
      url: null,
      teams,
      state: stalled ? 'stalled' : 'running',
      reason: `${stalled ? 'no commit since' : 'last commit on'} ${dayOf(committedAt)}`,
      idle: false,
      waitsFor: [],
      unblocks: 0,
      assignees: [],
      pulls: [],
      branch: ref,
      resume: { branch: ref, sha, subject, committedAt, files },
      lastActivity: committedAt,
    };
  });
}
