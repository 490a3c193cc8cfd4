import type { BranchWork } from '../../analysis/branches/read-work.js';

export interface BranchVerdict {
  ref: string;
  /** The tip that was judged. */
  sha: string;
  verdict: 'delete' | 'stale' | 'keep';
  /** Plain text that may hold branch names, so it must be escaped where it is written. */
  reason: string;
  done?: 'deleted' | 'announced';
}

export interface SweepReport {
  repository: string;
  applied: boolean;
  branches: BranchVerdict[];
  /** What could not be read or written. */
  failures: string[];
  /** Work was left: run again in a minute, or after `retryAt`. */
  again: boolean;
  /** Set when a rate limit stopped the run. */
  retryAt?: Date;
}

export interface BranchFacts extends BranchWork {
  restoredAt?: Date;
  /** Without GitHub: a pull request whose trial merge has this tip as a parent. */
  inPull?: number;
}

export interface PullFacts {
  number: number;
  headRef: string;
  headSha: string;
  baseRef: string;
  fromFork: boolean;
  /** Set when it is in the repository that ours was forked from. */
  repository?: string;
}

export interface MergedPull extends PullFacts {
  /** Whether what it merged has reached the default branch. */
  landed: boolean;
}

export interface HostFacts {
  protectedBranches: ReadonlySet<string>;
  open: readonly PullFacts[];
  merged: readonly MergedPull[];
}

export interface SweepFacts {
  now: Date;
  defaultBranch: string;
  staleDays: number;
  /** Why a branch is not ours to sweep, if its name alone says so. */
  exemption: (name: string) => string | undefined;
  /** `absent` without GitHub. */
  host: HostFacts | 'absent' | 'failed';
}
