import type { Environment } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { sameName } from '../../util/text/words.js';
import { asRepoName, encodeName, type RepoName } from '../forge/repo-name.js';
import { remoteParts } from '../git/remote-address.js';

export const AZURE_VARIABLES = 'AZURE_DEVOPS_EXT_PAT or SYSTEM_ACCESSTOKEN';

export interface AzureConnection {
  /** The organisation's address. */
  apiUrl: string;
  token: string;
}

export function azureToken(env: Environment): string | undefined {
  return env['AZURE_DEVOPS_EXT_PAT']?.trim() || env['SYSTEM_ACCESSTOKEN']?.trim() || undefined;
}

/** A pipeline names its collection, which may be on a server of your own. */
function ownCollection(env: Environment): string {
  return env['SYSTEM_COLLECTIONURI']?.trim().replace(/\/+$/, '') ?? '';
}

export function collectionUrl(organisation: string, env: Environment): string {
  const own = ownCollection(env);
  return sameName(own.split('/').at(-1) ?? '', organisation) ? own : `https://dev.azure.com/${organisation}`;
}

export function azureCloneUrl(collection: string, { project = '', repo }: RepoName): string {
  return `${collection}/${encodeName(project)}/_git/${encodeName(repo)}`;
}

/** The path from the organisation on, if the address is on Azure DevOps. */
function pathFromOrganisation(url: string, env: Environment): string | undefined {
  const { host = '', path = '' } = remoteParts(url.replace(/[?#].*/, '')) ?? {};
  if (host === 'dev.azure.com' || host === 'vs-ssh.visualstudio.com') {
    return path.replace(/^v3\/([^/]+\/[^/]+)\//, '$1/_git/');
  }
  const [, organisation] = /^([\w-]+)\.visualstudio\.com$/.exec(host) ?? [];
  if (organisation) return `${organisation}/${path.replace(/^DefaultCollection\//i, '')}`;
  const own = remoteParts(ownCollection(env));
  const isOwn = own?.host === host && path.toLowerCase().startsWith(`${own.path.toLowerCase()}/`);
  return isOwn ? path.slice(own.path.lastIndexOf('/') + 1) : undefined;
}

export function azureRepoAt(url: string, env: Environment): RepoName | undefined {
  // An address may leave out a project that has the repository's name.
  const path = pathFromOrganisation(url, env)?.replace(/^([^/]+)\/_git\/([^/]+)$/, '$1/$2/_git/$2');
  const name = asRepoName(path ?? '');
  return name?.project ? name : undefined;
}

export function azureConnection(organisation: string, env: Environment): AzureConnection {
  const token = azureToken(env);
  if (!token) throw new UsageError(`this needs a token for Azure DevOps: set ${AZURE_VARIABLES}`);
  return { apiUrl: collectionUrl(organisation, env), token };
}
