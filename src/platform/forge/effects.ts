import type { RefUpdate } from '../git/push.js';
import type { MergeMethod } from './model.js';
import type { Reference } from './references.js';

export const CHECK_NAME = 'Squad Tower';

/** GitHub allows about this many creations a minute. The next run makes the rest. */
export const WRITES_PER_RUN = 80;

/**
 * How urgent a write is, the most urgent first. The lower ones also stop sooner as the hour's writes run out.
 *
 * - `revoke` takes back a pass.
 * - `verdict` gives or changes a verdict.
 * - `status` repeats a verdict as a commit's first status.
 * - `ordinary`, the default, is what someone is waiting for or must act on.
 * - `tidy` brings wording or labels up to date.
 * - `spare` is what nobody would miss today.
 */
export const PRIORITIES = ['revoke', 'verdict', 'status', 'ordinary', 'tidy', 'spare'] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface Annotation {
  path: string;
  line: number;
  endLine?: number;
  level: 'failure' | 'warning';
  message: string;
}

export interface CheckEffect {
  kind: 'check';
  sha: string;
  /** The pull requests that it speaks for. */
  pulls: number[];
  /** A digest of the rest, by which the next run knows that nothing has changed. */
  externalId: string;
  verdict: 'success' | 'neutral' | 'pending' | 'failure';
  title: string;
  summary: string;
  annotations: Annotation[];
  /** Shown as annotations too, after those that decide the verdict. */
  conflictLines?: Annotation[];
  /** The verdict that the commit shows until this is written. */
  replaces?: string;
}

/** A commit status with the name and the verdict of our check. */
export interface StatusEffect extends Pick<CheckEffect, 'sha' | 'pulls' | 'verdict'> {
  kind: 'status';
  url: string;
}

/** A status cannot be neutral. */
export function statusOf(verdict: CheckEffect['verdict']): 'success' | 'pending' | 'failure' {
  return verdict === 'neutral' ? 'success' : verdict;
}

export interface LabelDefinition {
  name: string;
  color: string;
  description: string;
}

type ItemWrite =
  | { kind: 'comment'; body: string }
  | { kind: 'edit-comment'; commentId: number; body: string }
  | { kind: 'delete-comment'; commentId: number }
  /** Closes an issue that we opened twice, and takes off the marker and labels by which it would be found. */
  | { kind: 'close-duplicate'; original: number }
  | { kind: 'add-label' | 'remove-label'; label: string }
  | { kind: 'unassign'; assignees: string[] }
  /** Starts the repository's own workflows that listen for `type`. */
  | { kind: 'dispatch'; type: string; payload: Record<string, unknown> }
  /** Gives a pull request another base branch. */
  | { kind: 'retarget'; base: string }
  | { kind: 'edit-issue'; body: string }
  | { kind: 'close-issue'; reason: 'completed' | 'not_planned' };

export interface CreateIssueEffect {
  kind: 'create-issue';
  title: string;
  body: string;
  labels: string[];
  /** The writes that need the new issue's number. A later run must be able to make them without this. */
  followUp?: (created: Reference) => Effect[];
}

/** All of the updates or none, and none if a ref has moved since it was judged. */
export interface PushEffect {
  kind: 'push';
  /** What it does, in a few words: "delete squad/12-cart". */
  summary: string;
  updates: RefUpdate[];
  /** The item whose later effects must wait for it. */
  number?: number;
  /** A last look, just before the push. It throws `LeaseLost` if the push is no longer wanted. */
  confirm?: () => Promise<void>;
  /** The writes to make in place of the item's later ones, if the remote refuses. */
  ifRefused?: (reason: string) => Effect[];
}

/** Opens a pull request from a branch of this repository. */
export interface CreatePullEffect {
  kind: 'create-pull';
  head: string;
  base: string;
  title: string;
  body: string;
  /** Pushed first, under their leases. Empty when the branch is ready, as after an interrupted run. */
  updates: RefUpdate[];
}

/** Merges a pull request under the forge's own rules, if its head is still `sha`. */
export interface MergeEffect extends Required<Pick<PushEffect, 'number' | 'confirm' | 'ifRefused'>> {
  kind: 'merge';
  sha: string;
  method: MergeMethod;
  /** The writes that follow, given the base's new commit. */
  followUp: (commit: string) => Promise<Effect[]>;
}

type Write =
  | MergeEffect
  | CheckEffect
  | StatusEffect
  | PushEffect
  | CreatePullEffect
  | ({ repository?: string } & (
      | (ItemWrite & { number: number })
      | CreateIssueEffect
      | ({ kind: 'create-label' } & LabelDefinition)
    ));

/**
 * One write that a rule wants. `repository` is set, as `owner/name`, only for another repository. Writes that must be
 * made in order need the same priority.
 */
export type Effect = Write & { priority?: Priority };
