import type { Uncommitted } from '../../platform/git/worktrees.js';
import type { Outlook } from '../resolve/foresee.js';
import type { ScanFacts, ScannedChange, ScannedPair } from './facts.js';
import type { TeamPull } from './pulls.js';

export interface Change extends ScannedChange {
  /** All that is known of its pull request. */
  open?: TeamPull;
  /** A pull request that shares no history with its base. It gets a check, and is in no other view. */
  unrelated?: boolean;
  /** A branch that never had a commit of its own. It is `landed` too, as merging it changes nothing. */
  empty?: boolean;
  /** A branch without a pull request that last had a commit over 30 days before the most recent branch did. */
  dormant?: boolean;
  /** A branch that is a base, such as `main` beside `dev`, and so is not work to land. */
  longLived?: boolean;
  /** What `update` would make of it. */
  outlook?: Outlook;
  /** What a worktree adds to it. `sha` is then a commit that only this scan has. */
  uncommitted?: Uncommitted;
}

/** What git and the lanes say about the open changes. */
export interface Scan extends ScanFacts {
  changes: Change[];
  pairs: ScannedPair[];
  /** By base. */
  landingOrders: ReadonlyMap<string, string[]>;
}
