import { numbered } from '../platform/forge/numbers.js';
import { unique } from '../util/collections.js';
import { type Execution, isLeftToNextRun } from './execute.js';
import type { Pass } from './pass.js';

export interface RunReport extends Execution {
  repository: string;
  /** Why the repository was left alone, if it was. */
  skipped?: string;
  /** What could not be read or written. */
  failures: string[];
  /** What is unavailable, and how to get it. */
  hints: string[];
  /** Work was left, or GitHub was behind git: run again soon. */
  again: boolean;
}

export function reportOf(repository: string, first: Pass, second?: Pass): RunReport {
  const outcomes = [...first.outcomes, ...(second?.outcomes ?? [])];
  const last = second ?? first;
  return {
    repository,
    outcomes,
    retryAt: last.retryAt,
    failures: unique([
      ...last.unread.map((number) => `${numbered(number)}: its commits cannot be fetched yet`),
      ...first.failures,
      ...last.failures,
      ...outcomes.flatMap(({ status, reason }) => (status === 'failed' && reason) || []),
    ]),
    hints: unique(first.hints),
    again: last.again || last.lagging || outcomes.some(isLeftToNextRun),
  };
}

export function withHint(report: RunReport, hint: string | undefined): RunReport {
  return hint ? { ...report, hints: [...report.hints, hint] } : report;
}
