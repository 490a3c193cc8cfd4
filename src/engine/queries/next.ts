import type { NextResult } from '../../features/backlog/next.js';
import { chooseNext } from '../../features/backlog/next.js';
import { readWork } from '../../features/backlog/work.js';
import { githubToken, type Home } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';
import { activeTeam } from '../../platform/squad/active-team.js';
import { requireTeam } from '../../platform/squad/team-names.js';
import { findRoot } from '../../platform/config/working-tree.js';
import { githubTarget } from './github-target.js';
import { withSnapshot } from './snapshot.js';

export async function askNext(home: Home, question: { team?: string; repo?: string }): Promise<NextResult> {
  const target = await githubTarget(home, question.repo);
  if (!target) {
    const token = githubToken(home.env) ? '' : 'set GITHUB_TOKEN or GH_TOKEN, and ';
    throw new UsageError(`next reads issues from GitHub: ${token}give --repo OWNER/NAME or run it in a GitHub clone`);
  }
  // Only the name is wanted here: the teams themselves come from the default branch.
  const team = question.team ?? (await activeTeam([], folderFiles(findRoot(home.cwd)), home.env))?.team.name;
  return withSnapshot(target, async (snapshot, sources) => {
    const chosen = team === undefined ? null : requireTeam(snapshot.settings.teams, team).name;
    return chooseNext(snapshot.repository.fullName, await readWork(snapshot, sources), chosen);
  });
}
