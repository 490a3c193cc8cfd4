import { remoteParts } from '../git/remote-address.js';
import { asRepoName, type RepoName } from '../forge/repo-name.js';

/** The repository that a git remote names, if it is on the server whose API this is. */
export function repoOfRemote(url: string, apiUrl: string): RepoName | undefined {
  const { host, path = '' } = remoteParts(url) ?? {};
  const apiHost = URL.canParse(apiUrl) ? new URL(apiUrl).hostname : undefined;
  if (!host || (apiHost !== host && apiHost !== `api.${host}`)) return undefined;
  return asRepoName(path.split('/').slice(-2).join('/'));
}
