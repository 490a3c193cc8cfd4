import { RateLimited, TowerError } from '../base/errors.js';
import { type Git, GitError } from './git.js';

export interface RefUpdate {
  /** In full: `refs/heads/x`. */
  ref: string;
  /** What the remote must hold now. `null`: the ref must not exist. */
  from: string | null;
  /** `null` deletes it. */
  to: string | null;
}

/** Someone moved a ref after we had looked at it. Nothing was changed. */
export class LeaseLost extends TowerError {}

/** The credentials or a rule of the remote forbid the push. Nothing was changed. */
export class PushRefused extends TowerError {}

const PUSH_TIMEOUT_MS = 10 * 60_000;
const LOST_RACE =
  /stale info|fetch first|non-fast-forward|cannot lock ref|failed to (update|lock)|incorrect old value|reference already exists|transaction failed/i;
const NO_PERMISSION =
  /returned error: 401|authentication failed|permission.*denied|not granted|could not read username/i;

/** A compare-and-swap on the remote: every update is made, or none. */
export async function pushLeased(git: Git, updates: readonly RefUpdate[], remote = 'origin'): Promise<void> {
  const args = [
    'push',
    '--porcelain',
    '--no-verify',
    // Only the named refs go, whatever the user's settings would send along.
    '--no-follow-tags',
    '--recurse-submodules=no',
    ...(updates.length > 1 ? ['--atomic'] : []),
    ...updates.map(({ ref, from }) => `--force-with-lease=${ref}:${from ?? ''}`),
    '--',
    remote,
    ...updates.map(({ ref, to }) => `${to ?? ''}:${ref}`),
  ];
  const { exitCode, stdout, stderr } = await git.run(args, { okCodes: [0, 1, 128], timeoutMs: PUSH_TIMEOUT_MS });
  if (exitCode === 0) return;
  if (/returned error: 429|rate limit/i.test(stderr)) throw new RateLimited();
  const rejections = [...stdout.toString().matchAll(/^!\t[^\t]*:([^\t]+)\t(.*)$/gm)];
  const [, ref, why] = rejections.find(([, , reason]) => !reason?.includes('atomic push fail')) ?? rejections[0] ?? [];
  if (LOST_RACE.test(`${why}\n${stderr}`)) throw new LeaseLost(`${ref ?? 'a ref'} changed after we had looked at it`);
  if (why?.includes('remote rejected')) throw new PushRefused(`the remote refused to change ${ref}: ${why}`);
  if (NO_PERMISSION.test(stderr)) throw new PushRefused('these credentials may not push: that takes `contents: write`');
  // GitHub words a denial. A bare 403 can be a rate limit, whose text git does not show, so it is tried again.
  if (stderr.includes('returned error: 403')) {
    throw new TowerError(
      'the remote answered the push with 403: a rate limit, or credentials without `contents: write`',
    );
  }
  throw new GitError(args, stderr);
}
