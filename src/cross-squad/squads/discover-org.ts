import type { Octokit } from '@octokit/rest';
import pMap from 'p-map';
import { UsageError } from '../../util/errors.js';
import type { Problem } from '../../util/problem.js';
import { warning } from '../../util/problem.js';
import { createClient, PAGE_SIZE } from '../../platform/github/client.js';
import { connectionFrom } from '../../platform/github/connection.js';
import { absentOn, GitHubError } from '../../platform/github/errors.js';
import { asRepoName, parseRepoName } from '../../platform/forge/repo-name.js';
import { SQUAD_FOLDERS } from '../../platform/squad/squad-folder.js';
import { count } from '../../util/text/words.js';
import type { KnownSquad } from './checkout.js';
import type { Home } from '../../util/environment.js';

/** One call a repository. Code search would need fewer, but its index lags and leaves out forks. */
async function hasSquad(octokit: Octokit, repository: string): Promise<boolean> {
  // A repository without commits answers 404.
  const root = await octokit.repos.getContent({ ...parseRepoName(repository), path: '' }).catch(absentOn(404));
  if (!Array.isArray(root?.data)) return false;
  return root.data.some(({ name, type }) => type === 'dir' && SQUAD_FOLDERS.includes(name));
}

/** The organisation's repositories that the token can see, are not archived, and have a Squad folder. */
export async function organisationSquads(
  org: string,
  { env }: Home,
  onProgress?: (message: string) => void,
): Promise<{ squads: KnownSquad[]; problems: Problem[] }> {
  if (!asRepoName(`${org}/name`)) throw new UsageError(`"${org}" is not an organisation's name: write it like acme`);
  const octokit = createClient(connectionFrom(env));
  const all = await octokit.paginate(octokit.repos.listForOrg, { org, per_page: PAGE_SIZE }).catch(absentOn(404));
  if (!all) throw new UsageError(`GitHub has no organisation "${org}" that this token can see: check the name`);
  const active = all.filter(({ archived }) => !archived).sort((a, b) => a.name.localeCompare(b.name));
  onProgress?.(`Looking for squads in ${count(active.length, 'repository', 'repositories')} of ${org}`);

  const problems: Problem[] = [];
  const found = await pMap(
    active,
    async ({ name, full_name: repository, clone_url: url, description }): Promise<KnownSquad[]> => {
      try {
        if (!(await hasSquad(octokit, repository))) return [];
      } catch (error) {
        if (!(error instanceof GitHubError)) throw error;
        problems.push(warning(repository, `it may have a squad, but could not be read: ${error.message}`));
        return [];
      }
      const facts = { name, url, repository, description: description ?? undefined };
      return [{ ...facts, aliases: [], capabilities: [], sources: [`org:${org}`] }];
    },
    { concurrency: 8 },
  );
  return { squads: found.flat(), problems };
}
