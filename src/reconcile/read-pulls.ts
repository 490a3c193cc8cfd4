import pMap from 'p-map';
import { readLandsAfter } from '../backlog/dependency-order.js';
import { groupBy, unique } from '../base/collections.js';
import type { Settings } from '../config/settings.js';
import { GitError } from '../git/git.js';
import type { Mirror } from '../git/mirror.js';
import { missingObjects } from '../git/objects.js';
import type { Issue, Pull } from '../github/model.js';
import type { RepoReader } from '../github/reader.js';
import { closedIssues } from '../github/references.js';
import { fullName } from '../github/repo-name.js';
import { findTeams, issuesInBranch } from '../lanes/change-team.js';
import { type OpenPull, READS_AT_ONCE } from '../rules/snapshot.js';
import type { Candidate } from '../scan/assess.js';

export interface PullWithTeam extends Omit<OpenPull, 'change'> {
  candidate: Candidate;
}

/** Fetches the heads that no branch of ours holds, and returns the ids that are missing even then. */
export async function fetchHeads(mirror: Mirror, pulls: readonly Pull[]): Promise<Set<string>> {
  const tips = new Set((await mirror.branches()).map(({ sha }) => sha));
  const missing = await missingObjects(
    mirror.git,
    pulls.map(({ head }) => head.sha).filter((sha) => !tips.has(sha)),
  );
  const refspecs = pulls
    .filter(({ head }) => missing.has(head.sha))
    .map(({ number }) => `+refs/pull/${number}/head:refs/pull/${number}/head`);
  if (refspecs.length === 0) return missing;
  await mirror.fetch(refspecs).catch(async (error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    // One ref that GitHub has not made yet fails the whole fetch. A pattern takes those that exist.
    await mirror.fetch(refspecs.map((refspec) => refspec.replaceAll('/head', '/head*')));
  });
  return missingObjects(mirror.git, [...missing]);
}

/** Lets git's housekeeping free the commits of pull requests that have been closed. */
export async function dropClosedHeads({ git }: Mirror, open: readonly Pull[]): Promise<void> {
  const wanted = new Set(open.map(({ number }) => `refs/pull/${number}/head`));
  const closed = (await git.lines(['for-each-ref', '--format=%(refname)', 'refs/pull/'])).filter(
    (ref) => !wanted.has(ref),
  );
  if (closed.length === 0) return;
  // A lock file that a killed git left must not fail a run that needs none of these refs.
  await git.run(['update-ref', '--stdin'], {
    input: closed.map((ref) => `delete ${ref}\n`).join(''),
    okCodes: [0, 128],
  });
}

/** A name for each change that is unique, although forks and second pull requests may repeat a branch's. */
function nameChanges(pulls: readonly Pull[]): (pull: Pull) => string {
  const plainName = ({ fromFork, head }: Pull): string => (fromFork ? head.label : head.ref);
  const namesakes = groupBy(pulls, plainName);
  return (pull) =>
    namesakes.get(plainName(pull))?.[0] === pull ? plainName(pull) : `${plainName(pull)}#${pull.number}`;
}

export async function readPullTeams(
  github: RepoReader,
  pulls: readonly Pull[],
  openItems: readonly Issue[],
  { teams, config }: Settings,
): Promise<PullWithTeam[]> {
  const issues = new Map<number, Issue | undefined>(openItems.map((item) => [item.number, item]));
  const labelsOfIssue = (number: number): string[] | undefined => issues.get(number)?.labels;
  const refOf = nameChanges(pulls);

  async function read(pull: Pull): Promise<PullWithTeam> {
    const closes = closedIssues(pull.body, fullName(github.name));
    const named = teams.length > 0 ? unique([...closes, ...issuesInBranch(pull.head.ref)]) : [];
    const closed = new Map<number, string[] | undefined>();
    const clues = { branch: pull.head.ref, closes };
    // A closed issue costs a call, so a body that names hundreds is read no further than GitHub links them.
    for (const number of named.filter((each) => !issues.has(each)).slice(0, 10)) {
      closed.set(number, (await github.issue(number))?.labels);
    }
    const labelsOf = (number: number): string[] | undefined => labelsOfIssue(number) ?? closed.get(number);
    const found = findTeams(teams, { ...clues, labels: pull.labels }, labelsOf);
    const unlabelled = findTeams(teams, clues, labelsOf);
    const agree =
      found.teams.length === unlabelled.teams.length && found.teams.every((team) => unlabelled.teams.includes(team));
    const { number, title, url, draft } = pull;
    return {
      ...pull,
      commentCount: issues.get(number)?.commentCount ?? null,
      closes,
      teams: teams.filter((team) => found.teams.includes(team)),
      teamOrigin: agree ? unlabelled.source : found.source,
      candidate: {
        ref: refOf(pull),
        sha: pull.head.sha,
        base: pull.baseRef,
        pull: { number, title, url, draft },
        teams: found.teams,
        teamSource: found.source,
      },
    };
  }
  const withTeams = await pMap(pulls, read, READS_AT_ONCE);
  const landsAfter = await readLandsAfter(github, withTeams, openItems, config);
  return withTeams.map((pull) => ({ ...pull, candidate: { ...pull.candidate, after: landsAfter.get(pull.number) } }));
}
