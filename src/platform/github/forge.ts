import { createOnce } from '../../util/once.js';
import type { Forge } from '../forge/forge.js';
import { fullName, type RepoName } from '../forge/repo-name.js';
import { changesOf } from './changes.js';
import { createClient, PAGE_SIZE, type RepoClient } from './client.js';
import type { Connection } from './connection.js';
import { type RawRepository, toRepository } from './convert.js';
import { absentOn, GitHubError } from './errors.js';
import { filesOf } from './files.js';
import { issuesOf } from './issues.js';
import { peopleOf } from './people.js';
import { QuotaMeter } from './quota.js';
import { writesOf } from './writes.js';

export function openGitHub(connection: Connection, name: RepoName): Forge {
  const quota = new QuotaMeter();
  const octokit = createClient(connection, quota);
  let found: Promise<RawRepository> | undefined;

  async function find(): Promise<RawRepository> {
    const reply = await octokit.repos.get({ ...name }).catch(absentOn(404));
    if (reply) return reply.data;
    throw new GitHubError(`${fullName(name)} was not found: check the name, and that the token may read it`, 404);
  }
  const raw = (): Promise<RawRepository> => (found ??= find());

  function view(): Forge {
    const once = createOnce();
    const client: RepoClient = { octokit, connection, name, listing: { ...name, per_page: PAGE_SIZE }, once };
    return {
      name,
      repository: async () => toRepository(await raw()),
      remote: async () => ({ url: (await raw()).clone_url, token: connection.token }),
      changes: changesOf(client, raw),
      issues: issuesOf(client),
      people: peopleOf(client),
      writes: writesOf(client),
      quota,
      files: filesOf(client),
      fresh: view,
      sibling: (other) => once(`sibling ${fullName(other).toLowerCase()}`, () => openGitHub(connection, other)),
    };
  }
  return view();
}
