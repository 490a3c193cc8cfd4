import type { Home } from '../../util/environment.js';
import type { Squad } from '../types.js';

export interface Affected {
  squad: string;
  /** These three are null for news that matches no dependency. */
  path: string | null;
  package: string | null;
  version: string | null;
  fixedIn?: string | null;
  /** Those whose lanes hold the path. */
  teams?: string[];
  member?: string | null;
  request?: string | null;
  /** Why a news item concerns the squad. */
  reason?: string;
}

export interface WatchFinding {
  kind: 'advisory' | 'news';
  id: string;
  /** `osv-scanner`, or a feed's address. */
  source: string;
  title: string;
  url: string | null;
  affects: Affected[];
  /** Where the first of its requests is, or the digest that holds it. */
  request: string | null;
  /** An advisory's CVSS score. */
  severity?: number | null;
  /** The agent's words on a news item. */
  judgement?: string;
}

interface WatchProblem {
  /** A squad, a feed or a file. */
  source: string;
  message: string;
}

export interface WatchReport {
  dryRun: boolean;
  /** Only those that were not reported before. */
  findings: WatchFinding[];
  fixed: { id: string; squad: string; request: string | null }[];
  /** Advisories that were reported before and still apply. */
  standing: { id: string; squad: string }[];
  problems: WatchProblem[];
  /** Squads that are left out of this report, because it goes to a log that is more public than they are. */
  withheld: string[];
  /** Squads that have dependencies and no lock file, so that no advisory can be matched to them. */
  unlocked: string[];
  read: { lockFiles: number; squads: number; feeds: number };
}

export interface WatchOptions {
  dryRun?: boolean;
  signal?: AbortSignal;
  /** In a workflow there is no clone or lasting disk, and each token reaches only some repositories. */
  workflow?: { own: Squad; elsewhere: Home };
}

/** What the parts of one round share. */
export interface Round extends WatchOptions {
  home: Home;
  report: WatchReport;
}
