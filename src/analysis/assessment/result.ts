import type { BreakageReport } from '../breakages/search/types.js';
import type { ScanFacts, ScannedChange, ScannedPair } from '../changes/facts.js';
import type { LineRange } from '../forecast/types.js';

export interface FindingResult {
  kind: string;
  severity: 'block' | 'act' | 'note';
  /** Refs. Of two that conflict, the one that the queue holds comes first. */
  changes: string[];
  paths: string[];
  message: string;
  action: string;
}

export interface Wait {
  kind: string;
  message: string;
}

/** What `scan --json` prints. */
export interface ScanResult extends ScanFacts, Partial<Pick<BreakageReport, 'breakages' | 'unchecked' | 'uncovered'>> {
  changes: (ScannedChange & {
    dormant: boolean;
    longLived: boolean;
    empty: boolean;
    uncommitted: boolean;
    ready: boolean;
    waitsFor: Wait[];
  })[];
  /** `hunks` are lines of `a`'s version, or of `b`'s where only that has the path. */
  pairs: (ScannedPair & { hunks: (LineRange & { path: string })[] })[];
  landingOrder: string[];
  /** The ready changes, the first to land first. */
  queue: string[];
  findings: FindingResult[];
  /** How far breakages were looked for. Where they were left aside, `breakages` and its two neighbours are missing. */
  coverage: string;
}
