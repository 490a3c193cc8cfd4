import { RepoReader } from '../platform/github/reader.js';
import { fullName, parseRepoName } from '../platform/forge/repo-name.js';
import type { Sources } from '../features/shared/snapshot.js';
import { sameName } from '../util/text/words.js';
import type { OpenRepository, Target } from './read-snapshot.js';

export function sourcesOf({ github, mirror }: OpenRepository, options: Target & { thorough?: boolean }): Sources {
  const { connectTo = async () => options.connection, thorough = false } = options;
  async function elsewhere(repository: string): Promise<RepoReader | undefined> {
    if (sameName(repository, fullName(github.name))) return github;
    return github.once(`reader ${repository.toLowerCase()}`, async () => {
      const name = parseRepoName(repository);
      const connection = await connectTo(name);
      return connection && new RepoReader(connection, name);
    });
  }
  return { github, git: mirror.git, elsewhere, thorough };
}
