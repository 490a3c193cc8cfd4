import { UsageError } from '../../util/errors.js';

export interface RepoName {
  owner: string;
  repo: string;
}

export function asRepoName(text: string): RepoName | undefined {
  const [, owner, repo] = /^([a-z\d][\w-]*)\/(?!\.\.?$)([\w.-]+)$/i.exec(text) ?? [];
  return owner && repo ? { owner, repo } : undefined;
}

export function parseRepoName(text: string): RepoName {
  const name = asRepoName(text);
  if (!name) throw new UsageError(`"${text}" is not a repository name: write OWNER/NAME, such as acme/shop`);
  return name;
}

export function fullName({ owner, repo }: RepoName): string {
  return `${owner}/${repo}`;
}
