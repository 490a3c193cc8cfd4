import { FETCH_ONLY } from '../git/fetch.js';
import type { Git } from '../git/git.js';

const FETCH_TIMEOUT_MS = 10 * 60_000;

/**
 * What git alone can tell of open pull requests. GitHub keeps a trial merge of each at `refs/pull/N/merge`, whose
 * parents are the tips of its base and its head. Gives the pull request's number for each such tip.
 */
export async function readTipsInPulls(git: Git): Promise<Map<string, number>> {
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
