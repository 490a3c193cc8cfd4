import type { Forge } from '../platform/forge/forge.js';
import type { Repository } from '../platform/forge/model.js';
import { fullName, parseRepoName, type RepoName } from '../platform/forge/repo-name.js';
import type { Sources } from '../platform/forge/sources.js';
import { type Mirror, withMirror } from '../platform/git/mirror.js';
import type { Connection } from '../platform/github/connection.js';
import { openGitHub } from '../platform/github/forge.js';
import { createOnce } from '../util/once.js';
import { sameName } from '../util/text/words.js';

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

export function forgeOf({ connection, repo }: Pick<Target, 'connection' | 'repo'>): Forge {
  return openGitHub(connection, repo);
}

export async function withRepository<T>(target: Target, use: (open: OpenRepository) => Promise<T>): Promise<T> {
  const { cacheFolder } = target;
  const forge = forgeOf(target);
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
