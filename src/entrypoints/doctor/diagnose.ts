import { repoOfOrigin } from '../../engine/queries/github-target.js';
import { loadSettings } from '../../platform/config/settings.js';
import { findRoot } from '../../platform/config/working-tree.js';
import type { Forge } from '../../platform/forge/forge.js';
import { fullName, type RepoName } from '../../platform/forge/repo-name.js';
import { openGitHub } from '../../platform/github/forge.js';
import type { Home } from '../../util/environment.js';
import { checkApp, checkToken } from './access.js';
import { checkCopilotApproval } from './copilot-approval.js';
import { checkAgent, checkGit, checkOtherAgents, checkScanner, checkSquads } from './machine.js';
import { checkConfiguration, checkLabels, checkRequired, checkTeamless } from './repository.js';
import { examine, type Result } from './result.js';
import { folderSource, type Source } from './source.js';
import { checkWorkflow } from './workflow.js';

export interface Diagnosis {
  repository: string | null;
  results: Result[];
}

/** The files of a repository that is `named` are read on GitHub; otherwise those of the folder that we run in. */
export async function diagnose(home: Home, named?: RepoName): Promise<Diagnosis> {
  // A missing git is reported by its own check.
  const repo = named ?? (await repoOfOrigin(home).catch(() => undefined));
  const [token, app] = await Promise.all([checkToken(home, repo), checkApp(home, repo)]);
  const connection = app.connection ?? token.connection;
  const reader = repo && connection && openGitHub(connection, repo);

  function forge(): Forge {
    if (reader) return reader;
    throw new Error(
      repo
        ? `no token or App here could read ${fullName(repo)}`
        : 'no repository on GitHub is known: give --repo OWNER/NAME',
    );
  }
  function source(): Source {
    return named ? { ...forge().files, place: 'the default branch' } : folderSource(findRoot(home.cwd), home);
  }

  const results = await Promise.all([
    examine('git', checkGit),
    examine('configuration', async () => checkConfiguration(await loadSettings(source()), source())),
    examine('token', async () => token.findings),
    examine('app', async () => app.findings),
    examine('labels', async () => checkLabels(forge(), await loadSettings(source()))),
    examine('lanes', async () => (reader ? checkTeamless(reader, await loadSettings(source())) : [])),
    examine('required-check', async () => checkRequired(forge())),
    examine('workflow', async () => {
      const { train } = (await loadSettings(source())).config.landing;
      return checkWorkflow(source(), app.connection !== undefined, train.checks.length > 0);
    }),
    examine('copilot-approval', async () => checkCopilotApproval(forge(), token.connection)),
    examine('copilot', () => checkAgent(home)),
    examine('agents', () => checkOtherAgents(home)),
    examine('scanner', async () => checkScanner(home, (await loadSettings(source())).config.watch)),
    examine('squads', () => checkSquads(home)),
  ]);
  return { repository: repo ? fullName(repo) : null, results: results.flat() };
}
