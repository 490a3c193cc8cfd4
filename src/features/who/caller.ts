import { readHolder } from '../../analysis/claims/holder.js';
import { callerTeam } from '../../analysis/lanes/caller-team.js';
import { Git, GitError } from '../../platform/git/git.js';
import { currentBranch } from '../../platform/git/refs.js';
import type { Team } from '../../platform/squad/team.js';
import { describeUnknownTeam } from '../../platform/squad/team-names.js';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { repositoryPath } from './paths.js';
import type { WhoQuestion } from './types.js';

/** Who asks, and about what. */
export interface Caller {
  paths: string[];
  /** The branch that is checked out, if any. */
  branch: string | undefined;
  team: Team | undefined;
  holder: string | null;
}

export async function readCaller(question: WhoQuestion, root: string, teams: readonly Team[]): Promise<Caller> {
  const { cwd, env, as, check, onNote } = question;
  if (question.paths.length === 0) throw new UsageError('name at least one file or folder');
  const paths = unique(question.paths.map((typed) => repositoryPath(typed, cwd, root)));
  const git = new Git(cwd);
  const [branch, holder] = await Promise.all([
    currentBranch(git),
    readHolder(git, env, as).then(
      ({ name }) => name,
      (error: unknown) => {
        // With --repo there need be no clone.
        if (error instanceof GitError) return as ?? env['SQUAD_TOWER_HOLDER'] ?? null;
        throw error;
      },
    ),
  ]);
  const active = await callerTeam(teams, { root, env, branch: check ? branch : undefined });
  if (active && !active.defined) {
    onNote?.(`The active team's lane is not checked: ${describeUnknownTeam(teams, active.team.name)}`);
  }
  return { paths, branch, holder, team: active?.defined ? active.team : undefined };
}
