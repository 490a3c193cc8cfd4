import { fullName, parseRepoName, type RepoName } from '../../platform/forge/repo-name.js';
import { Git } from '../../platform/git/git.js';
import { originUrl } from '../../platform/git/remote-address.js';
import { apiUrlFrom, connectionFrom } from '../../platform/github/connection.js';
import { repoOfRemote } from '../../platform/github/repo-of-remote.js';
import { githubToken, type Home } from '../../util/environment.js';
import type { Target } from '../open-forge.js';

export async function repoOfOrigin({ cwd, env }: Home): Promise<RepoName | undefined> {
  return repoOfRemote(await originUrl(new Git(cwd)), apiUrlFrom(env));
}

/** `repo` is `owner/name`, as the user typed it. */
export function targetNamed({ env, cacheFolder }: Home, repo: string): Target {
  return { repo: parseRepoName(repo), connection: connectionFrom(env), cacheFolder };
}

/** `--repo`, else the clone's origin when it is on the API's host and a token is set. */
export async function githubTarget(home: Home, repo?: string): Promise<Target | undefined> {
  if (repo !== undefined) return targetNamed(home, repo);
  const origin = githubToken(home.env) ? await repoOfOrigin(home) : undefined;
  return origin && targetNamed(home, fullName(origin));
}
