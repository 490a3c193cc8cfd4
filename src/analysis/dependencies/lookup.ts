import { UsageError } from '../../util/errors.js';
import { PAGE_SIZE } from '../../platform/github/client.js';
import { absentOn, hasStatus } from '../../platform/github/errors.js';
import type { Issue } from '../../platform/forge/model.js';
import type { RepoReader } from '../../platform/github/reader.js';
import { parseReference, type Reference } from '../../platform/forge/references.js';
import { fullName } from '../../platform/forge/repo-name.js';
import type { Sources } from '../../features/shared/snapshot.js';
import { isMorePublic, isStrangersSecret } from '../../platform/forge/visibility.js';
import { sameName } from '../../util/text/words.js';
import { statedOriginal } from './text.js';

export interface Found {
  issue: Issue;
  reader: RepoReader;
  /** Its repository is more private than the one that asks, where nothing about it may be told. */
  confidential: boolean;
  /** It is another owner's, and we can read it only because that owner has installed the same App. */
  foreign: boolean;
}

export interface NativeLinks {
  references: Reference[];
  /** Those that GitHub counts and does not show to this token. */
  hidden: number;
}

/** GitHub's own "blocked by". */
export async function readNativeLinks(reader: RepoReader, { number, blockedByCount }: Issue): Promise<NativeLinks> {
  // A server that has the feature puts the count on every issue, so quiet issues cost nothing.
  if (!blockedByCount) return { references: [], hidden: 0 };
  return reader.once(`blocked by ${number}`, async () => {
    const { octokit, name } = reader;
    const query = { ...name, issue_number: number, per_page: PAGE_SIZE };
    const listed = await octokit.paginate(octokit.issues.listDependenciesBlockedBy, query).catch(absentOn(404));
    if (!listed) return { references: [], hidden: 0 };
    const references = listed.flatMap(({ html_url }) => referenceAt(html_url) ?? []);
    return { references, hidden: Math.max(0, blockedByCount - references.length) };
  });
}

function referenceAt(url: string): Reference | undefined {
  const [, repository, number] = /(?<![^/])([^/]+\/[^/]+)\/(?:issues|pull)\/(\d+)$/.exec(url) ?? [];
  return repository === undefined ? undefined : parseReference(`#${number}`, repository);
}

/** `undefined` when it does not exist or is closed to us. Any other failure is thrown. */
export async function lookUp(reference: Reference, { github, elsewhere }: Sources): Promise<Found | undefined> {
  if (sameName(reference.repository, fullName(github.name))) {
    const open = await github.once(
      'open items by number',
      async () => new Map((await github.openItems()).map((item) => [item.number, item])),
    );
    const issue = open.get(reference.number) ?? (await github.issue(reference.number));
    return issue && { issue, reader: github, confidential: false, foreign: false };
  }
  try {
    const reader = await elsewhere(reference.repository);
    if (!reader) return undefined;
    const [there, here] = [await reader.repository(), await github.repository()];
    const issue = await reader.issue(reference.number);
    const foreign = github.connection.login !== undefined && isStrangersSecret(there, here);
    return issue && { issue, reader, confidential: isMorePublic(here, there), foreign };
  } catch (error) {
    if (error instanceof UsageError || hasStatus(error, 403, 404, 451)) return undefined;
    throw error;
  }
}

/**
 * The issue of which a closed one is a duplicate. The REST API does not name it, so a comment must.
 * Anyone can comment, so only a writer's or its author's word counts.
 */
export function readOriginal({ issue, reader }: Found): Promise<Reference | undefined> {
  return reader.once(`original of ${issue.number}`, async () => {
    if (issue.commentCount === 0) return undefined;
    for (const { body, author } of (await reader.comments(issue)).toReversed()) {
      const original = statedOriginal(body, fullName(reader.name));
      if (!original) continue;
      if (sameName(author.login, issue.author.login)) return original;
      if (await reader.canWrite(author.login).catch(absentOn(403))) return original;
    }
    return undefined;
  });
}
