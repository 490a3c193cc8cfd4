import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../util/errors.js';

export interface TimeLimits {
  /** How long it may be inactive. Asked afresh at each check, so it can depend on what the child is doing. */
  idleMs?: () => number;
  /** How long it may run, however lively. */
  wallMs?: number;
  /** Growth of the files in this folder is activity too. */
  logFolder?: string;
}

export type Overrun = { kind: 'stalled'; idleMs: number } | { kind: 'timed-out' };

export interface ActivityWatch {
  noteActivity(): void;
  stop(): void;
}

const CHECK_MS = 100;

function bytesIn(folder: string): number {
  try {
    return readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return 0;
    throw error;
  }
}

export function watchActivity(
  { idleMs, wallMs, logFolder }: TimeLimits,
  end: (overrun: Overrun) => void,
): ActivityWatch {
  const startedAt = performance.now();
  let livedAt = startedAt;
  let logBytes = 0;
  let wasOverdue = false;
  const timer = setInterval(() => {
    const now = performance.now();
    const bytes = logFolder === undefined ? 0 : bytesIn(logFolder);
    if (bytes !== logBytes) livedAt = now;
    logBytes = bytes;
    const allowance = idleMs?.() ?? Infinity;
    const isOverdue = now - livedAt > allowance;
    // Twice running: if it was we who were held up, the child's output is still waiting in the pipe.
    if (isOverdue && wasOverdue) end({ kind: 'stalled', idleMs: allowance });
    wasOverdue = isOverdue;
    if (now - startedAt > (wallMs ?? Infinity)) end({ kind: 'timed-out' });
  }, CHECK_MS);
  return {
    noteActivity(): void {
      livedAt = performance.now();
    },
    stop(): void {
      clearInterval(timer);
    },
  };
}
