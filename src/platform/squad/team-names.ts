import { UsageError } from '../../util/errors.js';
import { likelyMeant, listOf, slugOf } from '../../util/text/words.js';
import type { Team } from './team.js';

export function inBranchForm(name: string): string {
  return name.toLowerCase().replace(/\s+/g, '-');
}

function shortLabel({ label }: Team): string {
  return label.replace(/^team:\s*/i, '');
}

/** How a branch's name may spell a team, the surest first. */
export const BRANCH_SPELLINGS: readonly ((team: Team) => string)[] = [
  (team) => inBranchForm(team.name),
  (team) => inBranchForm(shortLabel(team)),
  (team) => slugOf(team.name),
];

/** Finds a team by its name, its label, or what follows `team:` in its label, in any letter case. */
export function teamFinder(teams: readonly Team[]): (typed: string) => Team | undefined {
  const spellings = [
    ...teams.map((team) => [team.name, team] as const),
    ...teams.flatMap((team) => (team.label ? [team.label, shortLabel(team)].map((it) => [it, team] as const) : [])),
  ];
  // Reversed, so that the first of two alike is the one kept.
  const index = new Map(spellings.map(([spelling, team]) => [spelling.toLowerCase(), team] as const).reverse());
  return (typed) => index.get(typed.trim().toLowerCase());
}

export function teamNamed(teams: readonly Team[], typed: string): Team | undefined {
  return teamFinder(teams)(typed);
}

/** Throws a `UsageError` that names the likely one. */
export function requireTeam(teams: readonly Team[], typed: string): Team {
  const team = teamNamed(teams, typed);
  if (team) return team;
  throw new UsageError(describeUnknownTeam(teams, typed));
}

export function describeUnknownTeam(teams: readonly Team[], name: string): string {
  const names = teams.map((team) => team.name);
  if (names.length === 0) return `no team is named "${name}", as none is defined; run \`squad-tower init\``;
  const meant = likelyMeant(name, names);
  return `no team is named "${name}"; ${meant ? `did you mean "${meant}"?` : `choose ${listOf(names, 20, 'or')}`}`;
}
