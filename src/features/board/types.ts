import type { Wait } from '../../analysis/assessment/result.js';
import type { LeftOut } from '../../analysis/changes/facts.js';
import type { ShownClaim } from '../../analysis/claims/shown-claim.js';
import type { Reference } from '../../platform/forge/references.js';
import type { Blocker } from '../shared/blockers.js';
import type { WorkItem } from '../shared/work-item.js';

export type State = WorkItem['state'];

/** The most urgent first. */
export const STATES: readonly State[] = ['stalled', 'blocked', 'running', 'ready', 'unvetted'];

/** An issue, a pull request that belongs to no open issue or, without GitHub, a branch. */
export interface BoardItem extends Omit<WorkItem, 'number' | 'url'> {
  kind: 'issue' | 'pull' | 'branch';
  number: number | null;
  url: string | null;
  /** What `waitsFor` names, with title, state and address. */
  blockers?: Blocker[];
  /** The paths that its open changes touch. */
  files?: string[];
}

export interface BoardChange {
  ref: string;
  teams: string[];
  pull: { number: number; title: string; url: string } | null;
}

export interface BoardConflict {
  change: BoardChange;
  /** `null` for a conflict with the change's base. */
  other: BoardChange | null;
  paths: string[];
}

export interface TeamBoard extends Record<State, BoardItem[]> {
  /** `null` holds the work that has no team. */
  name: string | null;
  colliding: BoardConflict[];
}

export interface BoardRequest {
  number: number;
  title: string;
  url: string;
  from: string | null;
  state: 'received' | 'routed' | 'answered' | 'overdue';
  authorised: boolean;
  dueAt: string;
}

export interface Dependency {
  item: { number: number; title: string; state: State };
  waitsFor: Reference & { title: string | null; state: State | null };
}

/** What `board --json` prints, and what every other view is drawn from. */
export interface Board {
  repository: string;
  base: string;
  /** With `git` there are no issues, dependencies or requests. */
  source: 'github' | 'git';
  teams: TeamBoard[];
  landingOrder: BoardChange[];
  /** The ready changes, the first to land first. */
  queue: BoardChange[];
  /** The other changes that have not landed, with what each waits for. */
  waiting: (BoardChange & { waitsFor: Wait[] })[];
  /** What merges cleanly and breaks. Empty, too, where `coverage` says that breakages were left aside. */
  breakages: { changes: string[]; teams: string[]; message: string; action: string }[];
  /** How far breakages were looked for. */
  coverage: string;
  dependencies: Dependency[];
  claims: ShownClaim[];
  requests: BoardRequest[];
  leftOut?: LeftOut;
  /** What could not be read, and so is missing. */
  failures: string[];
}
