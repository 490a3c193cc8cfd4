import type { Environment } from '../../util/environment.js';
import { atMost } from '../../util/waiting.js';
import { type Overrun, type TimeLimits, watchActivity } from './activity.js';
import { startGroup } from '../../util/process-group.js';

export interface Supervision extends TimeLimits {
  command: string;
  args?: readonly string[];
  folder: string;
  /** The child's whole environment: see `cleanEnvironment`. */
  env: Environment;
  input?: string | Uint8Array;
  signal?: AbortSignal;
  /** Nothing is kept here: the caller bounds what it keeps. */
  onStdout?: (chunk: string) => void;
  onStderr?: (chunk: string) => void;
}

export type Ending =
  | { kind: 'exited'; code: number | null; signal: NodeJS.Signals | null }
  | Overrun
  | { kind: 'cancelled' }
  | { kind: 'not-started'; reason: string };

/** After the child exits, for a helper such as `tee` to pass on its last words. */
const FLUSH_MS = 300;
/** After the group has ended. Only a process that left the group can hold the pipes for longer. */
const DRAIN_MS = 1000;

/** Runs a program in a process group of its own. However it ends, no process of that group is left. */
export async function supervise(run: Supervision): Promise<Ending> {
  if (run.signal?.aborted) return { kind: 'cancelled' };
  const { child, end: endGroup } = startGroup(run.command, run.args ?? [], run.folder, run.env);
  if (!child.pid) return { kind: 'not-started', reason: (await child).originalMessage ?? 'it did not start' };

  const closed = new Promise((resolve) => child.once('close', resolve));
  let end: (ending: Ending) => void;
  const ended = new Promise<Ending>((resolve) => {
    end = resolve;
  });
  const activity = watchActivity(run, (ending) => end(ending));
  function cancel(): void {
    end({ kind: 'cancelled' });
  }
  run.signal?.addEventListener('abort', cancel);
  child.once('exit', (code, signal) => end({ kind: 'exited', code, signal }));
  for (const [stream, listener] of [
    [child.stdout, run.onStdout],
    [child.stderr, run.onStderr],
  ] as const) {
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      activity.noteActivity();
      listener?.(chunk);
    });
  }
  child.stdin.end(run.input ?? '');

  const ending = await ended;
  activity.stop();
  run.signal?.removeEventListener('abort', cancel);
  if (ending.kind === 'exited') await atMost(FLUSH_MS, closed);
  await endGroup(DRAIN_MS);
  return ending;
}
