import type { Reference } from '../../platform/forge/references.js';

export type WorkState = 'ready' | 'running' | 'blocked' | 'stalled' | 'unvetted';

/** Where unfinished work stands. */
export interface Resume {
  /** `owner:branch` for a fork's. */
  branch: string;
  sha: string;
  subject: string;
  committedAt: string;
  files: string[];
}

export interface Priority {
  label: string;
  /** Lower is sooner. An issue without a priority has 0. */
  rank: number;
}

/** An open issue, as `next` and the board show it. */
export interface WorkItem {
  number: number;
  title: string;
  url: string;
  teams: string[];
  state: WorkState;
  /** Plain text. */
  reason: string;
  idle: boolean;
  waitsFor: Reference[];
  priority?: Priority;
  /** How many open items wait for it, directly or through others. */
  unblocks: number;
  assignees: string[];
  pulls: number[];
  /** Its branch, or the name to use. */
  branch: string;
  resume: Resume | null;
  lastActivity: string;
  /** Why its activity could not be read. */
  failure?: string;
}

type Ranked = Pick<WorkItem, 'priority' | 'unblocks'> & { number: number | null };

export function byPriority(a: Ranked, b: Ranked): number {
  const urgency = (a.priority?.rank ?? 0) - (b.priority?.rank ?? 0);
  return urgency || b.unblocks - a.unblocks || (a.number ?? 0) - (b.number ?? 0);
}
