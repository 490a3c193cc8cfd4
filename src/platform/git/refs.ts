import type { Git } from './git.js';

export interface Branch {
  name: string;
  sha: string;
  committedAt: Date;
}

/** `name` is the full name, such as `refs/heads/main`. */
export interface Ref extends Branch {
  /** What a symbolic ref points to. */
  target: string | undefined;
  isHead: boolean;
}

export const HEADS = 'refs/heads/';
export const REMOTES = 'refs/remotes/';
/** The merge train's branches start with this, and end with the name of their base. */
export const TRAIN_PREFIX = 'squad-tower/train/';

/** A branch on which a queue tests merges. It is nobody's work. */
export function isQueueBranch(name: string): boolean {
  return name.startsWith('gh-readonly-queue/') || name.startsWith(TRAIN_PREFIX);
}

const FORMAT = '%(refname)%00%(objectname)%00%(committerdate:unix)%00%(symref)%00%(HEAD)';

/** By default, local and remote-tracking branches. */
export async function readRefs(git: Git, prefixes = [HEADS, REMOTES]): Promise<Ref[]> {
  const lines = await git.lines(['for-each-ref', `--format=${FORMAT}`, ...prefixes]);
  return lines.map((line) => {
    const [name = '', sha = '', seconds, target, head] = line.split('\0');
    const committedAt = new Date(Number(seconds) * 1000);
    return { name, sha, committedAt, target: target || undefined, isHead: head === '*' };
  });
}

/** The branches under a prefix, named without it. */
export function branchesUnder(refs: readonly Ref[], prefix: string): Branch[] {
  return refs
    .filter(({ name, target }) => name.startsWith(prefix) && !target && name !== `${prefix}HEAD`)
    .map(({ name, sha, committedAt }) => ({ name: name.slice(prefix.length), sha, committedAt }));
}

export function originFirst(remotes: readonly string[]): string[] {
  return [...remotes].sort((a, b) => Number(b === 'origin') - Number(a === 'origin'));
}

/** A branch as someone typed it, without `refs/heads/` or `origin/`. */
export function branchName(typed: string): string {
  return typed.replace(/^(refs\/heads|(refs\/remotes\/)?origin)\//, '');
}

/** `undefined` for a detached HEAD (exit code 1), and for a folder that is no clone (128). */
export async function currentBranch(git: Git): Promise<string | undefined> {
  const head = await git.text(['symbolic-ref', '--quiet', 'HEAD'], { okCodes: [0, 1, 128] });
  return head.slice(HEADS.length) || undefined;
}
