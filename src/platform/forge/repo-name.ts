import { unescape } from 'node:querystring';
import { UsageError } from '../../util/errors.js';

export interface RepoName {
  owner: string;
  repo: string;
  /** Only on Azure DevOps, where `owner` is the organisation. */
  project?: string;
}

/** Names on Azure DevOps may hold spaces and punctuation. Encoded, they are as safe in any text as GitHub's. */
export function encodeName(name: string): string {
  return encodeURIComponent(name).replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
}

function asProjectRepo(text: string): RepoName | undefined {
  const [, owner, ...parts] = /^([a-z\d][\w-]*)\/([^/]+)\/_git\/([^/]+)$/i.exec(text) ?? [];
  const [project, repo] = parts.map((part) => unescape(part)).filter((part) => !/^\.|[/\\?#\p{Cc}]/u.test(part));
  return owner && project && repo ? { owner, project, repo } : undefined;
}

/** `owner/name`, or `organisation/project/_git/name`. */
export function asRepoName(text: string): RepoName | undefined {
  const [, owner, repo] = /^([a-z\d][\w-]*)\/(?!\.\.?$)([\w.-]+)$/i.exec(text) ?? [];
  return owner && repo ? { owner, repo } : asProjectRepo(text);
}

export function parseRepoName(text: string): RepoName {
  const name = asRepoName(text);
  if (!name) throw new UsageError(`"${text}" is not a repository name: write OWNER/NAME, such as acme/shop`);
  return name;
}

export function fullName({ owner, project, repo }: RepoName): string {
  return project ? `${owner}/${encodeName(project)}/_git/${encodeName(repo)}` : `${owner}/${repo}`;
}

/** Credentials for one forge are never used on the other. */
export function onSameForge(one: RepoName, other: RepoName): boolean {
  return !one.project === !other.project;
}
