import { fullName, type RepoName } from '../../platform/forge/repo-name.js';
import { Git } from '../../platform/git/git.js';
import { originUrl } from '../../platform/git/remote-address.js';
import { githubToken, type Home } from '../../util/environment.js';
import { repoOfRemote, type Target, targetNamed } from '../open-forge.js';

export async function repoOfOrigin({ cwd, env }: Home): Promise<RepoName | undefined> {
  return repoOfRemote(await originUrl(new Git(cwd)), env);
}

export { targetNamed };

/** `--repo`, else the clone's origin when it is on the API's host and a token is set. */
export async function githubTarget(home: Home, repo?: string): Promise<Target | undefined> {
  if (repo !== undefined) return targetNamed(home, repo);
  const origin = githubToken(home.env) ? await repoOfOrigin(home) : undefined;
  return origin && targetNamed(home, fullName(origin));
}
