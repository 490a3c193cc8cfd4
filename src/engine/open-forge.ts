import type { Forge } from '../platform/forge/forge.js';
import type { ListedRepository, Repository } from '../platform/forge/model.js';
import { fullName, parseRepoName, type RepoName } from '../platform/forge/repo-name.js';
import type { Sources } from '../platform/forge/sources.js';
import { type Mirror, withMirror } from '../platform/git/mirror.js';
import { type Connection, connectionFrom } from '../platform/github/connection.js';
import type { Environment, Home } from '../util/environment.js';
import { createOnce } from '../util/once.js';
import { sameName } from '../util/text/words.js';

// Below the entry points, only this file knows which forge is in use.
export { repoOfRemote, usualCloneUrl, webOrigin } from '../platform/github/address.js';

export interface Target {
  connection: Connection;
  repo: RepoName;
  cacheFolder: string;
  /** Credentials for another repository, or `undefined` where there are none. Default: `connection`. */
  connectTo?: (repo: RepoName) => Promise<Connection | undefined>;
}

export interface OpenRepository {
  forge: Forge;
  repository: Repository;
  mirror: Mirror;
  cacheFolder: string;
}

/** `repo` is `owner/name`, as the user typed it. */
export function targetNamed({ env, cacheFolder }: Home, repo: string): Target {
  return { repo: parseRepoName(repo), connection: connectionFrom(env), cacheFolder };
}

/** The adapter is loaded here, so that a command that needs only git starts without it. */
export async function forgeOf({ connection, repo }: Pick<Target, 'connection' | 'repo'>): Promise<Forge> {
  return (await import('../platform/github/forge.js')).openGitHub(connection, repo);
}

/** The repository `owner/name`, with the environment's token. */
export async function forgeNamed(env: Environment, repo: string): Promise<Forge> {
  return forgeOf({ connection: connectionFrom(env), repo: parseRepoName(repo) });
}

export async function lookUpRepository(env: Environment, repo: string): Promise<Repository> {
  return (await forgeNamed(env, repo)).repository();
}

/** Those that are not archived. `undefined` when the token can see no such organisation. */
export async function repositoriesOf(env: Environment, org: string): Promise<ListedRepository[] | undefined> {
  return (await import('../platform/github/account.js')).organisationRepositories(connectionFrom(env), org);
}

export async function withRepository<T>(target: Target, use: (open: OpenRepository) => Promise<T>): Promise<T> {
  return withMirrorOf(await forgeOf(target), target.cacheFolder, use);
}

export async function withMirrorOf<T>(
  forge: Forge,
  cacheFolder: string,
  use: (open: OpenRepository) => Promise<T>,
): Promise<T> {
  const repository = await forge.repository();
  return withMirror(await forge.remote(), cacheFolder, (mirror) => use({ forge, repository, mirror, cacheFolder }));
}

export function sourcesOf(
  { forge, mirror }: { forge: Forge; mirror: Pick<Mirror, 'git'> },
  { connectTo, thorough = false }: Pick<Target, 'connectTo'> & { thorough?: boolean } = {},
): Sources {
  const once = createOnce();
  async function elsewhere(repository: string): Promise<Forge | undefined> {
    if (sameName(repository, fullName(forge.name))) return forge;
    const repo = parseRepoName(repository);
    if (!connectTo) return forge.sibling(repo);
    return once(repository.toLowerCase(), async () => {
      const connection = await connectTo(repo);
      return connection && forgeOf({ connection, repo });
    });
  }
  return { forge, git: mirror.git, elsewhere, thorough };
}
