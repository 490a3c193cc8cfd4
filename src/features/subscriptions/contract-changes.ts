import { z } from 'zod';
import type { PathTest } from '../../analysis/lanes/scope.js';
import type { Git } from '../../platform/git/git.js';
import { isInHistory, listTree } from '../../platform/git/objects.js';
import { unique } from '../../util/collections.js';
import { filingId } from '../shared/request-filing.js';

/** A state of the source. `time` and `digest` stand in for the commit once a force push has taken it away. */
export const pointSchema = z.object({
  /** `null`: before the first commit. */
  sha: z
    .string()
    .regex(/^[\da-f]{40,64}$/)
    .nullable(),
  /** In seconds. */
  time: z.number().int().nonnegative(),
  /** Of the subscribed files alone. */
  digest: z.string(),
});

export type Point = z.infer<typeof pointSchema>;

export interface Changes {
  /** Newest first. */
  commits: { sha: string; subject: string }[];
  files: { path: string; change: 'added' | 'changed' | 'deleted' | 'may have changed' }[];
  /** The starting commit is no longer in the branch, so the lists were made by date. */
  rewritten: boolean;
}

/** Mode and content id, by path. */
async function filesAt(git: Git, sha: string | null, isSubscribed: PathTest): Promise<Map<string, string>> {
  const entries = sha === null ? [] : (await listTree(git, sha)).filter(({ path }) => isSubscribed(path));
  return new Map(entries.map(({ path, mode, type, id }) => [path, `${mode} ${type} ${id}`]));
}

function digestOf(files: ReadonlyMap<string, string>): string {
  return filingId(JSON.stringify([...files]));
}

export function isEmpty({ digest }: Point): boolean {
  return digest === digestOf(new Map());
}

export async function pointAt(git: Git, sha: string | null, isSubscribed: PathTest): Promise<Point> {
  const time = sha === null ? 0 : Number(await git.text(['log', '-1', '--format=%ct', sha]));
  return { sha, time, digest: digestOf(await filesAt(git, sha, isSubscribed)) };
}

/** Where the branch stood at that time, as far as its commits' dates tell. */
export async function commitAsOf(git: Git, tip: string, time: number): Promise<string | null> {
  return (await git.text(['rev-list', '-1', '--first-parent', `--min-age=${time}`, tip])) || null;
}

async function commitsBetween(
  git: Git,
  base: string | null,
  tip: string,
  isSubscribed: PathTest,
): Promise<Changes['commits']> {
  // No path starts with a slash.
  const log = ['log', '-z', '--format=/%H %s', '--name-only', '--no-renames', '--no-merges', '--root'];
  const touching = new Set<string>();
  let heading = '';
  for (const field of await git.fields([...log, base === null ? tip : `${base}..${tip}`, '--'])) {
    if (field.startsWith('/')) heading = field.slice(1);
    else if (isSubscribed(field.replace(/^\n/, ''))) touching.add(heading);
  }
  return [...touching].map((line) => ({
    sha: line.slice(0, line.indexOf(' ')),
    subject: line.slice(line.indexOf(' ') + 1),
  }));
}

/** A commit that left the branch is not used even where a mirror still has it, so that every entry point says the same. */
export async function changesSince(git: Git, start: Point, tip: string, isSubscribed: PathTest): Promise<Changes> {
  const rewritten = start.sha !== null && !(await isInHistory(git, start.sha, tip));
  const base = rewritten ? await commitAsOf(git, tip, start.time) : start.sha;
  const [before, after] = [await filesAt(git, base, isSubscribed), await filesAt(git, tip, isSubscribed)];
  const baseIsExact = digestOf(before) === start.digest;
  const files = unique([...before.keys(), ...after.keys()])
    .sort()
    .flatMap((path): Changes['files'] => {
      if (!after.has(path)) return [{ path, change: 'deleted' }];
      if (!baseIsExact) return [{ path, change: 'may have changed' }];
      if (!before.has(path)) return [{ path, change: 'added' }];
      return before.get(path) === after.get(path) ? [] : [{ path, change: 'changed' }];
    });
  return { commits: await commitsBetween(git, base, tip, isSubscribed), files, rewritten };
}
