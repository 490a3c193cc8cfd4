import pTimeout from 'p-timeout';
import { RateLimited } from './errors.js';

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Milliseconds until the next step, which `wake` may bring forward. */
export type Pause = number | { ms: number; wake: Promise<unknown> };

/** Repeats `step`, with the pause that it asks for, until it is done, it throws, or `signal` aborts. */
export async function poll(signal: AbortSignal | undefined, step: () => Promise<Pause | 'done'>): Promise<void> {
  while (!signal?.aborted) {
    const pause = await step();
    if (pause === 'done') return;
    const { ms, wake } = typeof pause === 'number' ? { ms: pause, wake: new Promise(() => {}) } : pause;
    if (ms > 0) await atMost(Math.min(ms, LONGEST_TIMER_MS), wake, signal).catch(() => {});
  }
}

/** Waits for `work`, but no longer than this. */
export async function atMost(milliseconds: number, work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  await pTimeout(work, { milliseconds, message: false, signal });
}

/** The usual pause, or the time until a rate limit ends if that is longer. */
export function pauseAfter(error: unknown, usualMs: number): number {
  return Math.max(usualMs, error instanceof RateLimited ? error.retryAt.getTime() - Date.now() : 0);
}

export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}
