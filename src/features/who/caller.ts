import { Git } from '../../platform/git/git.js';
import { currentBranch } from '../../platform/git/refs.js';
import { activeTeam } from '../../platform/squad/active-team.js';
import type { Team } from '../../platform/squad/team.js';
import { describeUnknownTeam } from '../../platform/squad/team-names.js';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';
import { repositoryPath } from './paths.js';
import type { WhoQuestion } from './types.js';

/** Who asks, and about what. */
export interface Caller {
  paths: string[];
  /** The branch that is checked out, if any. */
  branch: string | undefined;
  team: Team | undefined;
}

export async function readCaller(question: WhoQuestion, root: string, teams: readonly Team[]): Promise<Caller> {
  const { cwd, env, onNote } = question;
  if (question.paths.length === 0) throw new UsageError('name at least one file or folder');
  const paths = unique(question.paths.map((typed) => repositoryPath(typed, cwd, root)));
  const [branch, active] = await Promise.all([currentBranch(new Git(cwd)), activeTeam(teams, folderFiles(root), env)]);
  if (active && !active.defined) {
    onNote?.(`The active team's lane is not checked: ${describeUnknownTeam(teams, active.team.name)}`);
  }
  return { paths, branch, team: active?.defined ? active.team : undefined };
}
