import { FETCH_ONLY } from '../../platform/git/fetch.js';
import type { Git } from '../../platform/git/git.js';

const FETCH_TIMEOUT_MS = 10 * 60_000;

/** The head of every pull request, open or not, by its number. */
export async function readPullHeads(git: Git): Promise<Map<number, string>> {
  const answer = await git.text(['ls-remote', 'origin', 'refs/pull/*/head'], { timeoutMs: FETCH_TIMEOUT_MS });
  const found = [...answer.matchAll(/^(\w+)\trefs\/pull\/(\d+)\/head$/gm)];
  return new Map(found.map(([, sha = '', number]) => [Number(number), sha]));
}

/** Asks anew on each call. A pull request that is newer than this watch counts before it has a trial merge. */
export async function watchTipsInPulls(git: Git): Promise<() => Promise<Map<string, number>>> {
  const earlier = await readPullHeads(git);
  return async () => {
    const [tips, heads] = await Promise.all([readTipsInPulls(git), readPullHeads(git)]);
    for (const [number, sha] of heads) if (!earlier.has(number)) tips.set(sha, number);
    return tips;
  };
}

/**
 * What git alone can tell of open pull requests. GitHub keeps a trial merge of each at `refs/pull/N/merge`, whose
 * parents are the tips of its base and its head. Gives the pull request's number for each such tip.
 */
async function readTipsInPulls(git: Git): Promise<Map<string, number>> {
  const options = { timeoutMs: FETCH_TIMEOUT_MS };
  const merges = new Map<string, number>();
  for (const line of await git.lines(['ls-remote', 'origin', 'refs/pull/*/merge'], options)) {
    const [, sha, number] = /^(\w+)\trefs\/pull\/(\d+)\/merge$/.exec(line) ?? [];
    if (sha) merges.set(sha, Number(number));
  }
  if (merges.size === 0) return new Map();
  const input = [...merges.keys()].map((sha) => `${sha}\n`).join('');

  await git.run([...FETCH_ONLY, '--stdin', 'origin'], { ...options, input });
  const rows = await git.lines(['rev-list', '--no-walk', '--parents', '--stdin'], { input });
  return new Map(
    rows.flatMap((row) => {
      const [merge = '', ...tips] = row.split(' ');
      const number = merges.get(merge);
      return number === undefined ? [] : tips.map((tip) => [tip, number] as const);
    }),
  );
}
