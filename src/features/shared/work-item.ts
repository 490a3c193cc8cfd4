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
