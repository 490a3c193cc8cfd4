import { resolve } from 'node:path';
import { cacheFolder } from '../../base/environment.js';
import { refuseErrors } from '../../base/problem.js';
import { findTeams } from '../../lanes/change-team.js';
import type { Target } from '../../reconcile/read-snapshot.js';
import type { ScannedChange, ScanResult } from '../../scan/types.js';
import type { Team } from '../../squad/team.js';
import { alignRows } from '../../text/columns.js';
import type { Screen } from '../../text/screen.js';
import { printable } from '../../text/terminal.js';
import { count } from '../../text/words.js';
import type { CliContext } from '../context.js';
import { startProgress } from '../progress.js';
import { NO_TEAMS, sections } from '../team-output.js';

/** A pull request or a branch that has not landed. */
type Work = Pick<ScannedChange, 'ref' | 'pull' | 'teams' | 'guessedTeam'>;

interface Found {
  teams: Team[];
  work: Work[];
}

interface Status {
  teams: (Team & { changes: Work[] })[];
  withoutTeam: Work[];
}

const MOST_SHOWN = 15;

export async function runStatus(context: CliContext, { repo }: { repo?: string }): Promise<void> {
  const progress = startProgress((message) => context.note(message), 'Reading the repository');
  const cache = resolve(context.cwd, cacheFolder(context.env));
  const reading = repo === undefined ? fromGit(context, cache) : fromGitHub(context, cache, repo);
  const { teams, work } = await reading.finally(() => progress.stop());
  const status: Status = {
    teams: teams.map((team) => ({ ...team, changes: work.filter((change) => change.teams.includes(team.name)) })),
    withoutTeam: work.filter((change) => change.teams.length === 0),
  };
  context.print(status, (result, screen) => render(result, screen, repo !== undefined));
}

async function fromGit(context: CliContext, cache: string): Promise<Found> {
  const { scanGit } = await import('../../scan/scan-git.js');
  const scan = await scanGit({ cwd: context.cwd, cacheFolder: cache, onNote: (message) => context.note(message) });
  return { teams: scan.teams, work: openWork(scan) };
}

async function fromGitHub(context: CliContext, cache: string, repo: string): Promise<Found> {
  const [{ parseRepoName }, { connectionFrom }, { scanGitHub }] = await Promise.all([
    import('../../github/repo-name.js'),
    import('../../github/connection.js'),
    import('../../reconcile/scan-github.js'),
  ]);
  const target = { repo: parseRepoName(repo), connection: connectionFrom(context.env), cacheFolder: cache };
  const scan = await scanGitHub(target);
  refuseErrors(scan.problems);
  return { teams: scan.teams, work: [...openWork(scan), ...(await branchesWithoutPull(target, scan))] };
}

function openWork({ changes }: ScanResult): Work[] {
  return changes
    .filter((change) => change.pull !== null || !change.landed)
    .map(({ ref, pull, teams, guessedTeam }) => ({ ref, pull, teams, guessedTeam }));
}

/** Squad's `squad/12-slug` branches name no team, but their open issue's label does. */
async function branchesWithoutPull(target: Target, scan: ScanResult): Promise<Work[]> {
  const { withRepository } = await import('../../reconcile/read-snapshot.js');
  return withRepository(target, async ({ github, mirror }) => {
    const [items, unmerged] = await Promise.all([
      github.openItems(),
      mirror.git.lines(['for-each-ref', `--no-merged=${scan.baseSha}`, '--format=%(refname:strip=2)', 'refs/heads']),
    ]);
    const labels = new Map(items.map((item) => [item.number, item.labels]));
    const withPull = new Set(scan.changes.map((change) => change.ref));
    return unmerged
      .filter((ref) => !withPull.has(ref))
      .flatMap((ref) => {
        const { teams } = findTeams(scan.teams, { branch: ref }, (issue) => labels.get(issue));
        return teams.length > 0 ? [{ ref, pull: null, teams: teams.map(({ name }) => name), guessedTeam: null }] : [];
      });
  });
}

function render({ teams, withoutTeam }: Status, screen: Screen, onGitHub: boolean): string {
  if (teams.length === 0) return NO_TEAMS;
  const { bold, dim } = screen.colors;
  const advice = onGitHub
    ? 'Give each of these pull requests a team label.'
    : "Add --repo OWNER/NAME to find teams from the labels of pull requests and of branches' issues.";
  return sections(
    [bold('SubSquad Status')],
    ...teams.map(({ name, label, changes }) => [
      `${bold(printable(name))} (${printable(label)})`,
      ...(changes.length > 0 ? workLines(changes, screen) : [dim('  No open work')]),
    ]),
    withoutTeam.length > 0 ? [bold('Without a team'), ...workLines(withoutTeam, screen), dim(advice)] : [],
  );
}

function workLines(work: readonly Work[], { columns }: Screen): string[] {
  const rows = work.slice(0, MOST_SHOWN).map(({ ref, pull, guessedTeam }) => {
    const notes = [pull?.title, pull?.draft && '(draft)', guessedTeam && `(mostly in the lane of ${guessedTeam})`];
    return [pull ? `#${pull.number}` : '', ref, notes.filter(Boolean).join(' ')].map(printable);
  });
  const left = work.length - rows.length;
  return [...alignRows(rows, columns), ...(left > 0 ? [`  and ${count(left, 'more change')}; --json lists all`] : [])];
}
