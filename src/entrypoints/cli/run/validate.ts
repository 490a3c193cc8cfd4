import { strayKeywords } from '../../../features/backlog/team-clues.js';
import { folderFiles } from '../../../util/files.js';
import { errorsIn, type Problem } from '../../../util/problem.js';
import { loadSettings } from '../../../platform/config/settings.js';
import { scopeProblems } from '../../../analysis/lanes/scope.js';
import { readCrew } from '../../../analysis/routing/member.js';
import type { Team } from '../../../platform/squad/team.js';
import { findRoot, listWorkingFiles } from '../../../platform/config/working-tree.js';
import type { Screen } from '../../../util/text/screen.js';
import { count } from '../../../util/text/words.js';
import type { CliContext } from '../shared/context.js';
import { NO_TEAMS, problemLines, sections, teamLines } from '../shared/team-output.js';

interface Validation {
  teams: Team[];
  problems: Problem[];
}

export async function runValidate(context: CliContext): Promise<void> {
  const root = findRoot(context.cwd);
  const files = folderFiles(root);
  const [settings, crew] = await Promise.all([loadSettings(files), readCrew(files)]);
  const paths = settings.teams.length > 0 ? await listWorkingFiles(root) : [];
  const problems = [
    ...settings.problems,
    ...scopeProblems(settings, paths),
    ...strayKeywords(settings),
    ...crew.problems,
  ];
  context.print({ teams: settings.teams, problems }, render);
  if (errorsIn(problems).length > 0) process.exitCode = 2;
}

function render({ teams, problems }: Validation, screen: Screen): string {
  const { colors } = screen;
  if (teams.length === 0 && problems.length === 0) return NO_TEAMS;
  const errors = errorsIn(problems).length;
  const verdict =
    problems.length > 0 ? `${count(errors, 'error')}, ${count(problems.length - errors, 'warning')}` : 'no problems';
  return sections(teamLines(teams, screen), problemLines(problems, colors), [
    `${count(teams.length, 'team')}, ${verdict}.`,
  ]);
}
