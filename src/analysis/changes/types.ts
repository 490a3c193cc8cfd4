import type { Uncommitted } from '../../platform/git/worktrees.js';
import type { Team } from '../../platform/squad/team.js';
import type { Problem } from '../../util/problem.js';
import type { ChangeForecast, PairForecast } from '../forecast/types.js';
import type { TeamSource } from '../lanes/change-team.js';
import type { Violation } from '../lanes/lanes.js';
import type { Outlook } from '../resolve/foresee.js';
import type { TeamPull } from './pulls.js';

/** The facts about a change that `scan --json` prints. */
export interface ScannedChange extends ChangeForecast {
  /** It conflicts with its base only because the base took its whole change, as in a squash, and then went on. */
  landedEarlier: boolean;
  /** The branch that it would merge into. A stacked pull request's is another change's ref. */
  base: string;
  pull: { number: number; title: string; url: string; draft: boolean } | null;
  /** The first of `teams`. */
  team: string | null;
  /** More than one when several team labels join their lanes. */
  teams: string[];
  teamSource: TeamSource | null;
  /** For a change without a team, the lane that holds most of its files. Shown, never enforced. */
  guessedTeam: string | null;
  outOfLane: string[];
  violations: Violation[];
  unowned: string[];
}

export interface Change extends ScannedChange {
  /** All that is known of its pull request. */
  open?: TeamPull;
  /** A pull request that shares no history with its base. It gets a check, and is in no other view. */
  unrelated?: boolean;
  /** A branch that never had a commit of its own. It is `landed` too, as merging it changes nothing. */
  empty?: boolean;
  /** A branch without a pull request whose last commit is over 30 days older than the newest of any branch. */
  dormant?: boolean;
  /** A branch that is a base, such as `main` beside `dev`, and so is not work to land. */
  longLived?: boolean;
  /** What `update` would make of it. */
  outlook?: Outlook;
  /** What a worktree adds to it. `sha` is then a commit that only this scan has. */
  uncommitted?: Uncommitted;
}

export interface ScannedPair extends PairForecast {
  /** Both have a team, and they have none in common. */
  crossTeam: boolean;
  /** The paths in `conflicts` that `update` can merge, `unionResolves` among them. */
  resolves: string[];
}

/** The refs of the branches that were set aside before any merge. */
export type LeftOut = Record<'dormant' | 'longLived', string[]>;

/** What git and the lanes say about the open changes. */
export interface Scan {
  /** The repository, as people would name it. It holds no credentials. */
  repository: string;
  base: string;
  baseSha: string;
  teams: Team[];
  changes: Change[];
  pairs: ScannedPair[];
  /** Pairs in which git finds a conflict and names no path. */
  pathlessConflicts: Pick<ScannedPair, 'a' | 'b' | 'crossTeam'>[];
  /** By base. */
  landingOrders: ReadonlyMap<string, string[]>;
  problems: Problem[];
  leftOut?: LeftOut;
}
