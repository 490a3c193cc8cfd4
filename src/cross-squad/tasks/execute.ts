import { constants } from 'node:os';
import which from 'which';
import { cleanEnvironment } from '../agents/environment.js';
import { type Ending, supervise } from '../agents/process.js';
import type { Environment } from '../../util/environment.js';
import { secretsOf } from '../../util/text/redact.js';
import { CappedOutput } from './execute-output.js';

export interface Execution {
  argv: readonly string[];
  cwd: string;
  /** The worker's own, uncleaned: its secrets are withheld from the task and removed from the output. */
  env: Environment;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Executed {
  /** -1 unless it exited. 128 plus the signal's number when a signal ended it. */
  exitCode: number;
  stdout: string;
  stderr: string;
  ending: 'exited' | 'timeout' | 'aborted' | 'not-started';
}

/** What was set aside for the coding agent, its credentials above all, is not for tasks. */
function taskEnvironment(env: Environment): Environment {
  const clean = cleanEnvironment({ ...env, SQUAD_TOWER_AGENT_ENV: env['SQUAD_TOWER_TASK_ENV'] });
  return Object.fromEntries(Object.entries(clean).filter(([name]) => !/^(?:COPILOT_|SQUAD_TOWER_AGENT)/i.test(name)));
}

/** Windows starts everything but a real program (`npm.cmd`, `echo`) through cmd.exe, which reads the arguments again. */
async function wouldReachShell({ argv, env }: Execution): Promise<boolean> {
  if (process.platform !== 'win32' || !argv.some((argument) => /[&|<>^%!"\r\n]/.test(argument))) return false;
  const program = await which(argv[0] ?? '', { nothrow: true, path: env['PATH'] ?? env['Path'] });
  return !/\.(?:exe|com)$/i.test(program ?? '');
}

function outcomeOf(
  ending: Ending,
  { argv, timeoutMs }: Execution,
): Pick<Executed, 'ending' | 'exitCode'> & { note?: string } {
  if (ending.kind === 'exited') {
    if (!ending.signal) return { ending: 'exited', exitCode: ending.code ?? -1 };
    return { ending: 'exited', exitCode: 128 + constants.signals[ending.signal], note: `Ended by ${ending.signal}.` };
  }
  if (ending.kind === 'cancelled') return { ending: 'aborted', exitCode: -1, note: 'Stopped before it finished.' };
  if (ending.kind === 'not-started') {
    const cause = ending.reason.includes('ENOENT') ? 'it was not found on this machine' : ending.reason;
    return { ending: 'not-started', exitCode: -1, note: `Could not start ${argv[0]}: ${cause}.` };
  }
  return { ending: 'timeout', exitCode: -1, note: `Timed out after ${timeoutMs / 1000} s.` };
}

/** Runs arguments that `judgeCommand` allowed. The output is fit to commit, and `stderr` ends with why it was cut short. */
export async function executeTask(execution: Execution): Promise<Executed> {
  const [command = '', ...args] = execution.argv;
  const secrets = secretsOf(execution.env);
  const stdout = new CappedOutput(secrets);
  const stderr = new CappedOutput(secrets);
  const ending: Ending = (await wouldReachShell(execution))
    ? { kind: 'not-started', reason: 'it needs cmd.exe, so its arguments cannot hold & | < > ^ % ! " or a newline' }
    : await supervise({
        command,
        args,
        folder: execution.cwd,
        env: taskEnvironment(execution.env),
        wallMs: execution.timeoutMs,
        signal: execution.signal,
        onStdout: (chunk) => stdout.add(chunk),
        onStderr: (chunk) => stderr.add(chunk),
      });
  const { note, ...outcome } = outcomeOf(ending, execution);
  if (note) stderr.add(`${/(?:^|\n)$/.test(stderr.text()) ? '' : '\n'}${note}\n`);
  return { ...outcome, stdout: stdout.text(), stderr: stderr.text() };
}
