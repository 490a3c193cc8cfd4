import type { Place } from '../features/sweep/place.js';
import type { RepoName } from '../platform/forge/repo-name.js';
import { type Remote, withoutCredentials } from '../platform/git/remote.js';
import type { Environment } from '../util/environment.js';
import { repoOfRemote } from './open-forge.js';

/** Its name on GitHub, if it is on the API's host. */
export function repoOfPlace({ remote, configuredUrl = '' }: Place, env: Environment): RepoName | undefined {
  return repoOfRemote(remote.url, env) ?? repoOfRemote(configuredUrl, env);
}

/** The token goes only where GitHub itself says that the repository is, and never in place of the clone's own. */
export function withToken(remote: Remote, { url, token }: { url: string; token: string }): Remote {
  const hasOwn = remote.settings !== undefined || withoutCredentials(remote.url) !== remote.url;
  return !hasOwn && remote.url.startsWith(`${new URL(url).origin}/`) ? { ...remote, token } : remote;
}
