import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Environment } from '../../util/environment.js';
import { hasCode } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';
import type { Problem } from '../../util/problem.js';
import { warning } from '../../util/problem.js';
import { Git, GitError } from '../../platform/git/git.js';
import { isUrl } from '../../platform/git/remote.js';
import { originUrl } from '../../platform/git/remote-address.js';
import { asRepoName, fullName } from '../../platform/forge/repo-name.js';
import { type Manifest, readManifest } from '../../platform/squad/manifest.js';
import { type Address, nameAt, repositoryAt, safeUrl } from './address.js';
import type { Squad } from '../types.js';

export interface KnownSquad extends Squad {
  /** Its other names: its manifest's, and those that further files give it. */
  aliases: string[];
}

export interface Mention extends Address {
  name?: string;
  source?: string;
  description?: string;
  aliases?: string[];
  /** A copy that may be read for the manifest, but is nobody's checkout. */
  copy?: string;
  /** Its folder belongs to our own repository, whose remote is no way to reach it. */
  sharesOurRemote?: boolean;
}

async function originOf(path: string): Promise<string | undefined> {
  // Without this, a folder inside a clone would be given that clone's remote.
  if (!existsSync(join(path, '.git'))) return undefined;
  try {
    const url = await originUrl(new Git(path));
    if (!url) return undefined;
    return isUrl(url) ? safeUrl(url) : resolve(path, url);
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

async function manifestIn(folder: string): Promise<{ manifest?: Manifest; problems: Problem[] }> {
  try {
    const { manifest, problems } = await readManifest(folderFiles(folder));
    return { manifest, problems: problems.map((problem) => ({ ...problem, file: join(folder, problem.file) })) };
  } catch (error) {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    return { problems: [warning(folder, 'you have no permission to read its manifest')] };
  }
}

function contactOf({ contact }: Manifest, env: Environment): string | undefined {
  const name = asRepoName(contact.repo);
  return name ? fullName(name) : repositoryAt(contact.repo, env);
}

/** Adds what this machine knows about a squad: its manifest and its checkout's origin. It uses no network. */
export async function describeSquad(
  mention: Mention,
  env: Environment,
): Promise<{ squad: KnownSquad; problems: Problem[] }> {
  const { path, ref, source, aliases = [], copy = path } = mention;
  const { manifest, problems } = copy === undefined ? { manifest: undefined, problems: [] } : await manifestIn(copy);
  const url = mention.url ?? (path === undefined || mention.sharesOurRemote ? undefined : await originOf(path));
  const hosted = mention.repository ?? (url === undefined ? undefined : repositoryAt(url, env));
  const name = mention.name ?? manifest?.name ?? nameAt(mention);
  const squad = {
    name,
    aliases: [...aliases, ...(manifest ? [manifest.name] : [])].filter((alias) => alias !== name),
    path,
    url,
    ref,
    a2a: mention.a2a,
    repository: (manifest && contactOf(manifest, env)) ?? hosted,
    description: manifest?.description ?? mention.description,
    capabilities: manifest?.capabilities ?? [],
    sources: source === undefined ? [] : [source],
  };
  return { squad, problems };
}
