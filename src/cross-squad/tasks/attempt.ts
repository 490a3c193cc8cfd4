import type { Environment } from '../../util/environment.js';
import { messageOf } from '../../util/errors.js';
import { judgeCommand } from './allow-list.js';
import { executeTask } from './execute.js';
import type { Task, TaskResult } from './task.js';

/** Why an attempt is ended early: the reason of its abort signal. */
export class Stop {
  constructor(
    readonly status: 'cancelled' | 'failed',
    readonly why: string,
  ) {}
}

export interface Attempt {
  task: Task;
  machine: string;
  root: string;
  env: Environment;
  allowList: readonly string[];
  timeoutMinutes: number;
  signal: AbortSignal;
}

interface Outcome {
  status: 'completed' | 'failed' | 'cancelled';
  exitCode: number;
  stdout?: string;
  stderr?: string;
  /** Our own words, where the command did not simply exit. */
  reason?: string;
}

/** What existing watchers record for a command that gave no exit code. */
const NO_EXIT_CODE = -1;

/** Never rejects: whatever happens to a claimed task becomes its result. */
export async function runAttempt(attempt: Attempt): Promise<{ result: TaskResult; reason: string | undefined }> {
  const startedAt = new Date();
  const outcome = await outcomeOf(attempt).catch((error: unknown) => failure(messageOf(error)));
  const { status, exitCode, stdout = '', stderr = '', reason } = outcome;
  const completedAt = new Date();
  const result = {
    task_id: attempt.task.id,
    executing_machine: attempt.machine,
    started_at: startedAt.toISOString(),
    completed_at: completedAt.toISOString(),
    exit_code: exitCode,
    status,
    stdout,
    stderr: reason ? [stderr.trimEnd(), `squad-tower: ${reason}`].filter(Boolean).join('\n') : stderr,
    duration_seconds: Math.round((completedAt.getTime() - startedAt.getTime()) / 1000),
  };
  return { result, reason };
}

async function outcomeOf({ task, root, env, allowList, timeoutMinutes, signal }: Attempt): Promise<Outcome> {
  const verdict = judgeCommand(task.command, allowList);
  if (!verdict.allowed) return failure(`refused, and not run: ${verdict.reason}`);
  if (signal.aborted) return stopped(signal);
  const { ending, ...output } = await executeTask({
    argv: verdict.argv,
    cwd: root,
    env,
    timeoutMs: timeoutMinutes * 60_000,
    signal,
  });
  if (ending === 'exited') return { ...output, status: output.exitCode === 0 ? 'completed' : 'failed' };
  if (ending === 'aborted') return { ...output, ...stopped(signal) };
  if (ending === 'timeout') return { ...output, ...failure(`timed out after ${timeoutMinutes} min`) };
  return { ...output, ...failure('the command could not be started') };
}

function stopped({ reason }: AbortSignal): Outcome {
  if (!(reason instanceof Stop)) return failure(messageOf(reason));
  return { ...failure(reason.why), status: reason.status };
}

function failure(reason: string): Outcome {
  return { status: 'failed', exitCode: NO_EXIT_CODE, reason };
}
