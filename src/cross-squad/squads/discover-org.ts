import pMap from 'p-map';
import { forgeNamed, repositoriesOf } from '../../engine/open-forge.js';
import { ForgeError } from '../../platform/forge/errors.js';
import type { Forge } from '../../platform/forge/forge.js';
import { asRepoName } from '../../platform/forge/repo-name.js';
import { SQUAD_FOLDERS } from '../../platform/squad/squad-folder.js';
import type { Home } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import type { Problem } from '../../util/problem.js';
import { warning } from '../../util/problem.js';
import { count } from '../../util/text/words.js';
import type { KnownSquad } from './checkout.js';

/** One call a repository. Code search would need fewer, but its index lags and leaves out forks. */
async function hasSquad({ files }: Forge): Promise<boolean> {
  return (await files.foldersIn('')).some((name) => SQUAD_FOLDERS.includes(name));
}

/** The organisation's repositories that the token can see, are not archived, and have a Squad folder. */
export async function organisationSquads(
  org: string,
  { env }: Home,
  onProgress?: (message: string) => void,
): Promise<{ squads: KnownSquad[]; problems: Problem[] }> {
  if (!asRepoName(`${org}/name`)) throw new UsageError(`"${org}" is not an organisation's name: write it like acme`);
  const all = await repositoriesOf(env, org);
  if (!all) throw new UsageError(`GitHub has no organisation "${org}" that this token can see: check the name`);
  const active = all.toSorted((a, b) => a.name.localeCompare(b.name));
  onProgress?.(`Looking for squads in ${count(active.length, 'repository', 'repositories')} of ${org}`);

  const problems: Problem[] = [];
  const found = await pMap(
    active,
    async ({ name, fullName: repository, cloneUrl: url, description }): Promise<KnownSquad[]> => {
      try {
        if (!(await hasSquad(await forgeNamed(env, repository)))) return [];
      } catch (error) {
        if (!(error instanceof ForgeError)) throw error;
        problems.push(warning(repository, `it may have a squad, but could not be read: ${error.message}`));
        return [];
      }
      const facts = { name, url, repository, description };
      return [{ ...facts, aliases: [], capabilities: [], sources: [`org:${org}`] }];
    },
    { concurrency: 8 },
  );
  return { squads: found.flat(), problems };
}
