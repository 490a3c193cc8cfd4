import { unique } from '../../util/collections.js';
import { assertSize, decodeText, type Files, UnreadableFile } from '../../util/files.js';
import type { Git } from './git.js';

const SYMBOLIC_LINK = '120000';

/** Every file of a commit. */
export function listFiles(git: Git, commit: string): Promise<string[]> {
  return git.fields(['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]);
}

export function commitFiles(git: Git, commit: string): Files {
  return {
    async read(path, maxBytes) {
      const [entry] = await git.fields([
        '--literal-pathspecs',
        'ls-tree',
        '-z',
        '-l',
        '--full-tree',
        commit,
        '--',
        path,
      ]);
      const [mode, type, id, size] = entry?.split(/\s+/) ?? [];
      if (type !== 'blob' || id === undefined) return undefined;
      // Following it would let whoever may change its target change the rules.
      if (mode === SYMBOLIC_LINK) throw new UnreadableFile(path, 'it is a symbolic link; commit the file itself there');
      assertSize(path, Number(size), maxBytes);
      return decodeText(path, (await git.run(['cat-file', 'blob', id])).stdout);
    },
  };
}

/** Those of the ids that the repository does not have. */
export async function missingObjects(git: Git, ids: readonly string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const answers = await git.lines(['cat-file', '--batch-check'], { input: `${ids.join('\n')}\n` });
  return new Set(answers.filter((line) => line.endsWith(' missing')).map((line) => line.slice(0, -' missing'.length)));
}

export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return (await git.run(['merge-base', '--is-ancestor', ancestor, descendant], { okCodes: [0, 1] })).exitCode === 0;
}

/** Whether a shallow clone lacks some of this commit's history: one that seems a first commit names a parent. */
export async function isCutOff(git: Git, commit: string): Promise<boolean> {
  const firsts = await readBlobs(git, await git.lines(['rev-list', '--max-parents=0', commit]));
  return firsts.some((raw) => /^tree \w+\nparent /.test(raw.toString()));
}

/** The contents of blobs, in the order of their ids, from one process. */
export async function readBlobs(git: Git, ids: readonly string[]): Promise<Buffer[]> {
  if (ids.length === 0) return [];
  const { stdout } = await git.run(['cat-file', '--batch=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  let end = -1;
  return ids.map(() => {
    const start = stdout.indexOf('\n', end + 1) + 1;
    end = start + Number(stdout.toString('latin1', end + 1, start));
    return stdout.subarray(start, end);
  });
}

export interface CommitSummary {
  subject: string;
  committedAt: string;
}

/** By id. A date that no calendar holds counts as 1970. */
export async function readCommits(git: Git, shas: readonly string[]): Promise<Map<string, CommitSummary>> {
  if (shas.length === 0) return new Map();
  const input = `${unique(shas).join('\n')}\n`;
  const rows = await git.isolated().lines(['log', '--no-walk', '--stdin', '--format=%H %ct %s'], { input });
  return new Map(
    rows.map((row) => {
      const [sha = '', seconds, ...words] = row.split(' ');
      const time = new Date(Number(seconds) * 1000);
      return [sha, { subject: words.join(' '), committedAt: new Date(time.getTime() || 0).toISOString() }];
    }),
  );
}
