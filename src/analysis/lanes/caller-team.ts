import { activeTeam } from '../../platform/squad/active-team.js';
import type { Team } from '../../platform/squad/team.js';
import type { Environment } from '../../util/environment.js';
import { folderFiles } from '../../util/files.js';
import { findTeams } from './change-team.js';

/** The active team or, when nothing names one, the team of the branch that is checked out at `root`. */
export async function callerTeam(
  teams: readonly Team[],
  { root, env, branch }: { root: string; env: Environment; branch: string | undefined },
  labelsOfIssue: (issue: number) => readonly string[] | undefined = () => undefined,
): Promise<{ team: Team; defined: boolean } | undefined> {
  const active = await activeTeam(teams, folderFiles(root), env);
  if (active || branch === undefined) return active;
  const [team] = findTeams(teams, { branch }, labelsOfIssue).teams;
  return team && { team, defined: true };
}
