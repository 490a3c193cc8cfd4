import { describeProblem, type Problem } from '../../../util/problem.js';
import type { Team } from '../../../platform/squad/team.js';
import { alignRows } from '../../../util/text/columns.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable } from '../../../util/text/terminal.js';

export const NO_TEAMS = 'No teams are defined. Run `squad-tower init` to have some proposed.';

/** A line for each team: its name, label and lane, in columns. */
export function teamLines(teams: readonly Team[], { colors, columns }: Screen): string[] {
  const rows = teams.map(({ name, label, folders }) => [
    colors.bold(printable(name)),
    printable(label),
    printable(folders.join(', ')) || colors.dim('no lane'),
  ]);
  return alignRows(rows, columns);
}

export function problemLines(problems: readonly Problem[], colors: Screen['colors']): string[] {
  const severities = { error: colors.red('error'), warning: colors.yellow('warning') };
  return problems.map((problem) => `${severities[problem.severity]}: ${printable(describeProblem(problem))}`);
}

/** Groups of lines, with a blank line between those that are not empty. */
export function sections(...groups: readonly (readonly string[])[]): string {
  return groups
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
