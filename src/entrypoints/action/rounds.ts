import { setTimeout as sleep } from 'node:timers/promises';
import { unique } from '../../util/collections.js';
import { messageOf } from '../../util/errors.js';
import type { RunReport } from '../../engine/reconcile.js';

const MOST_ROUNDS = 4;
/** A round's 80 writes use up a minute of GitHub's allowance. */
const PAUSE_PER_WRITE_MS = 750;
/** The allowance is whole again after a minute, however many writes there were. */
const ALLOWANCE_MS = 60_000;
const SHORTEST_PAUSE_MS = 1000;
/** A runner is paid for by the minute, so a longer wait is left to the next run. */
const LONGEST_PAUSE_MS = 90_000;

export interface RoundOptions {
  signal?: AbortSignal;
  wait?: (ms: number) => Promise<void>;
}

/** `undefined` when another round would not help. */
function pauseAfter({ again, outcomes, failures, retryAt }: RunReport, round: number): number | undefined {
  const writes = outcomes.filter(({ status }) => status === 'done').length;
  const readOnly = writes === 0 && outcomes.some(({ status }) => status === 'refused');
  // A failure gets one more try. One that lasts would use up the token's quota.
  const retry = round === 1 && failures.length > 0;
  if (!(again || retry) || readOnly) return undefined;
  const forWrites = Math.min(ALLOWANCE_MS, writes * PAUSE_PER_WRITE_MS);
  const pause = Math.max(SHORTEST_PAUSE_MS, forWrites, (retryAt?.getTime() ?? 0) - Date.now());
  return pause <= LONGEST_PAUSE_MS ? pause : undefined;
}

/** What an earlier round left undone, the later one has judged anew. */
function combine<Report extends RunReport>(earlier: Report, later: Report): Report {
  const done = earlier.outcomes.filter(({ status }) => status === 'done');
  return { ...later, outcomes: [...done, ...later.outcomes], hints: unique([...earlier.hints, ...later.hints]) };
}

/** A workflow's own writes start no workflow, so the work that a run leaves has to be picked up in the same step. */
export async function inRounds<Report extends RunReport>(
  run: () => Promise<Report>,
  { signal, wait = (ms) => sleep(ms, undefined, { signal }) }: RoundOptions = {},
): Promise<Report> {
  let latest = await run();
  let total = latest;
  for (let round = 1; round < MOST_ROUNDS; round += 1) {
    const pause = pauseAfter(latest, round);
    if (pause === undefined) break;
    try {
      await wait(pause);
      latest = await run();
    } catch (error) {
      return signal?.aborted ? total : { ...total, failures: [...total.failures, messageOf(error)] };
    }
    total = combine(total, latest);
  }
  return total;
}
