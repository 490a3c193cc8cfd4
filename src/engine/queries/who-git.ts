import { findTeams } from '../../analysis/lanes/change-team.js';
import { answerPaths } from '../../features/who/answer.js';
import { readCaller } from '../../features/who/caller.js';
import type { WhoQuestion, WhoResult } from '../../features/who/types.js';
import { withGitRepository } from '../../platform/git/open-repository.js';
import { settingsOf } from './scan-git.js';

/** Answers with git alone, for the repository around `cwd`: every branch is a change. */
export function whoGit(question: WhoQuestion): Promise<WhoResult> {
  return withGitRepository(undefined, question, async (repository) => {
    const { git, name, base, baseSha, branches, workingTree = question.cwd } = repository;
    const settings = await settingsOf(repository, question.onNote);
    const caller = await readCaller(question, workingTree, settings.teams);
    const changes = branches.map(({ name: ref, sha }) => ({
      ref,
      sha,
      baseSha,
      pull: null,
      teams: findTeams(settings.teams, { branch: ref }, () => undefined).teams,
      own: repository.workingTree !== undefined && ref === caller.branch,
    }));
    const paths = await answerPaths({ git, baseSha, settings, changes, caller, cacheFolder: question.cacheFolder });
    return { repository: name, base, activeTeam: caller.team?.name ?? null, paths };
  });
}
