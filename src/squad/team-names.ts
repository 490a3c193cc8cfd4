import { UsageError } from '../base/errors.js';
import { likelyMeant, listOf, sameName } from '../text/words.js';
import type { Team } from './team.js';

/** By its name, its label, or what follows `team:` in its label, in any letter case. */
export function teamNamed(teams: readonly Team[], typed: string): Team | undefined {
  const name = typed.trim();
  return (
    teams.find((team) => sameName(team.name, name)) ??
    teams.find(({ label }) => label && [label, label.replace(/^team:\s*/i, '')].some((it) => sameName(it, name)))
  );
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
