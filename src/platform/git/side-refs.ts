import type { z } from 'zod';
import { unique } from '../../util/collections.js';
import { sha256 } from '../../util/digest.js';
import { jsonIn } from '../../util/json.js';
import { type Git, GitError, inputOf } from './git.js';
import { missingObjects } from './objects.js';
import { pushRemoteOf } from './push-remote.js';
import { appendedSettings, fetchFrom, listRefs, type Store } from './remote.js';

const ATTEMPTS = 3;
const PUSH_SIDE = 'squad-tower-push';

/** Where refs outside `refs/heads` are shared: the named remote, else where the clone pushes, else the repository itself. */
export async function storeOf(git: Git, name?: string): Promise<Store> {
  if (name !== undefined) return { git, remote: name, address: await git.text(['ls-remote', '--get-url', '--', name]) };
  const found = await pushRemoteOf(git, git.folder);
  if (!found) return { git, remote: '.', address: git.folder };
  const { url, pushUrls, fetchUrl } = found;
  if (url === fetchUrl) return { git, remote: found.name, address: url };
  // Under its own name, git would read this remote in one place and write it in another.
  const settings = appendedSettings([
    [`remote.${PUSH_SIDE}.url`, url],
    ...pushUrls.map((each): [string, string] => [`remote.${PUSH_SIDE}.pushurl`, each]),
  ]);
  return { git: git.withEnv(settings), remote: PUSH_SIDE, address: url };
}

/** Any text as one part of a ref's name. The digest keeps texts apart, on disks that ignore letter case too. */
export function refPart(text: string, identity = text): string {
  const slug = text
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 60)
    .replace(/^-|-$/g, '');
  return `${slug || 'x'}-${sha256(identity, 20)}`;
}

export async function fetchCommits(store: Store, commits: readonly string[]): Promise<void> {
  const missing = await missingObjects(store.git, unique(commits));
  await fetchFrom(store, [...missing], { unrelated: true, flags: ['--no-auto-maintenance'] });
}

/** Lists refs and brings their commits, in one fetch. */
export async function fetchRefs(store: Store, patterns: readonly string[]): Promise<Map<string, string>> {
  for (let attempt = 1; ; attempt++) {
    const refs = await listRefs(store, patterns);
    try {
      await fetchCommits(store, [...refs.values()]);
      return refs;
    } catch (error) {
      // Some servers refuse a commit from which its ref has just moved on.
      if (!(error instanceof GitError) || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Refs whose commit has one line of JSON as its subject. `value` is absent where that does not fit the schema. */
export async function readRecords<T>(
  store: Store,
  pattern: string,
  schema: z.ZodType<T>,
): Promise<{ ref: string; sha: string; value: T | undefined }[]> {
  const refs = await fetchRefs(store, [pattern]);
  if (refs.size === 0) return [];
  const lines = await store.git.lines(
    ['rev-list', '--no-walk', '--no-commit-header', '--encoding=UTF-8', '--format=%H %s', '--stdin'],
    { input: inputOf(refs.values()) },
  );
  const subjects = new Map(lines.map((line) => [line.split(' ', 1)[0], line.slice(line.indexOf(' ') + 1)]));
  return [...refs].map(([ref, sha]) => ({ ref, sha, value: schema.safeParse(jsonIn(subjects.get(sha))).data }));
}
