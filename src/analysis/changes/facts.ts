import type { Team } from '../../platform/squad/team.js';
import type { Problem } from '../../util/problem.js';
import type { ChangeForecast, PairForecast } from '../forecast/types.js';
import type { TeamSource } from '../lanes/change-team.js';
import type { Violation } from '../lanes/violation.js';

/** The library exports these, so nothing that they import may need Node's own types. */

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

export interface ScannedPair extends PairForecast {
  /** Both have a team, and they have none in common. */
  crossTeam: boolean;
  /** The paths in `conflicts` that `update` can merge, `unionResolves` among them. */
  resolves: string[];
}

/** The refs of the branches that were set aside before any merge. */
export type LeftOut = Record<'dormant' | 'longLived', string[]>;

export interface ScanFacts {
  /** The repository, as people would name it. It holds no credentials. */
  repository: string;
  base: string;
  baseSha: string;
  teams: Team[];
  /** Pairs in which git finds a conflict and names no path. */
  pathlessConflicts: Pick<ScannedPair, 'a' | 'b' | 'crossTeam'>[];
  problems: Problem[];
  leftOut?: LeftOut;
}
