import { unique } from '../../util/collections.js';
import { BRANCH_SPELLINGS } from '../../platform/squad/team-names.js';
import type { Team } from '../../platform/squad/team.js';
import { sameName } from '../../util/text/words.js';

export type TeamSource =
  { kind: 'label' } | { kind: 'closes' | 'branch-issue'; issue: number } | { kind: 'branch-prefix' };

export interface ChangeClues {
  branch: string;
  labels?: readonly string[];
  /** The issues that it closes. */
  closes?: readonly number[];
}

export interface FoundTeams {
  teams: Team[];
  source: TeamSource | null;
}

/** A bare number counts only after `squad/`: in `release/2-0` or `ui/3-column-layout` it names no issue. */
const ISSUE_NUMBERS = /(?:^squad\/|(?:^|\/)issue-)(\d{1,9}(?:-\d{1,9})*)(?=$|[-_/])/i;
const DATE = /(?:^|-)20\d\d-[01]\d-[0-3]\d(?:-.*)?$/;

export function teamsOfLabels(teams: readonly Team[], labels: readonly string[]): Team[] {
  return teams.filter((team) => labels.some((label) => sameName(label, team.label)));
}

/** `squad/12-slug` and `ui-team/issue-12-slug` give 12; `squad/2-3-slug` gives 2 and 3. A date gives none. */
export function issuesInBranch(branch: string): number[] {
  const numbers = ISSUE_NUMBERS.exec(branch)?.[1]?.replace(DATE, '').split('-') ?? [];
  return unique(numbers.map(Number).filter((issue) => issue > 0));
}

/** The issues that a pull request works on. A fork's branch is named after the fork's own issues. */
export function issuesOfPull(pull: { closes: readonly number[]; fromFork: boolean; head: { ref: string } }): number[] {
  return unique([...pull.closes, ...(pull.fromFork ? [] : issuesInBranch(pull.head.ref))]);
}

/** The first clue that names a team: labels, an issue that it closes, its branch's issue, its branch's prefix. */
export function findTeams(
  teams: readonly Team[],
  { branch, labels = [], closes = [] }: ChangeClues,
  labelsOfIssue: (issue: number) => readonly string[] | undefined,
): FoundTeams {
  const labelled = teamsOfLabels(teams, labels);
  if (labelled.length > 0) return { teams: labelled, source: { kind: 'label' } };

  const issues = [
    ...closes.map((issue) => ({ kind: 'closes' as const, issue })),
    ...issuesInBranch(branch).map((issue) => ({ kind: 'branch-issue' as const, issue })),
  ];
  for (const source of issues) {
    const found = teamsOfLabels(teams, labelsOfIssue(source.issue) ?? []);
    if (found.length > 0) return { teams: found, source };
  }

  const named = teamOfPrefix(teams, branch);
  return named ? { teams: [named], source: { kind: 'branch-prefix' } } : { teams: [], source: null };
}

function teamOfPrefix(teams: readonly Team[], branch: string): Team | undefined {
  const lowered = branch.toLowerCase();
  const starts = (name: string): boolean =>
    lowered.startsWith(`${name}/`) || `${lowered}/`.startsWith(`squad/${name}/`);
  for (const spell of BRANCH_SPELLINGS) {
    const found = teams.find((team) => starts(spell(team)));
    if (found) return found;
  }
  return undefined;
}
