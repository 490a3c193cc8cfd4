import type { Job, Rerun } from './queue.js';

const FOLLOW_UP_MS = 5000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5 * 60_000;
/** After this many, a repository waits for its next event or the scheduled run. */
const MOST_RETRIES = 10;

export type Ending =
  /** `unreachable`: the repository or the installation is gone, which no retry fixes. */
  | { result: 'done' | 'failed' | 'unreachable' }
  | { result: 'unfinished'; progressed: boolean }
  /** The installation's writes for this minute are used up. */
  | { result: 'paced' }
  | { result: 'limited'; until: Date };

/** Doubles each time, and is spread out so that the repositories of one outage do not return together. */
export function backOffMs(setbacks: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** setbacks, LONGEST_RETRY_MS) * (1 + Math.random() / 4);
}

export function rerunAfter(job: Job, ending: Ending, setbacks: number): Rerun | undefined {
  if (ending.result === 'done' || ending.result === 'unreachable') {
    if (!job.followUp) return undefined;
    const thorough = job.thorough && ending.result !== 'done';
    return { job: { ...job, thorough, followUp: false }, afterMs: FOLLOW_UP_MS, setbacks: 0 };
  }
  // This rerun is the later look, and it leaves the writes that are kept for webhooks alone.
  if (ending.result === 'paced') return { job: { ...job, followUp: false }, afterMs: FOLLOW_UP_MS, setbacks };
  if (ending.result === 'limited') {
    return { job, afterMs: Math.max(ending.until.getTime() - Date.now(), 0) + backOffMs(0), setbacks };
  }
  const inARow = ending.result === 'unfinished' && ending.progressed ? 0 : setbacks;
  if (inARow >= MOST_RETRIES) return undefined;
  return { job, afterMs: backOffMs(inARow), setbacks: inARow + 1 };
}
