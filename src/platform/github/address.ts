import type { Environment } from '../../util/environment.js';
import { asRepoName, type RepoName } from '../forge/repo-name.js';
import { remoteParts } from '../git/remote-address.js';
import { apiUrlFrom } from './connection.js';

export function webOrigin(env: Environment): string {
  return apiUrlFrom(env)
    .replace(/\/api\/v3$/, '')
    .replace('://api.', '://');
}

/** Where GitHub and GitHub Enterprise Server keep a repository, for when the API cannot be asked. */
export function usualCloneUrl(repository: string, env: Environment): string {
  return `${webOrigin(env)}/${repository}.git`;
}

/** The repository that a git remote names, if it is on the server whose API we use. */
export function repoOfRemote(url: string, env: Environment): RepoName | undefined {
  const parts = remoteParts(url);
  const ours = remoteParts(usualCloneUrl('owner/name', env));
  if (!parts || parts.host !== ours?.host) return undefined;
  if (/^http/i.test(url) && parts.port !== ours.port) return undefined;
  return asRepoName(parts.path.split('/').slice(-2).join('/'));
}
