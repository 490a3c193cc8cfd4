import type { RefUpdate } from '../git/push.js';
import type { Reference } from './references.js';

export const CHECK_NAME = 'Squad Tower';

export interface Annotation {
  path: string;
  line: number;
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

/** One write that a rule wants. `repository` is set, as `owner/name`, only for another repository. */
export type Effect =
  | CheckEffect
  | PushEffect
  | CreatePullEffect
  | ({ repository?: string } & (
      | (ItemWrite & { number: number })
      | CreateIssueEffect
      | ({ kind: 'create-label' } & LabelDefinition)
    ));
