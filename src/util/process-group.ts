import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, type ResultPromise } from 'execa';
import { onExit } from 'signal-exit';
import type { Environment } from './environment.js';
import { hasCode } from './errors.js';
import { atMost } from './waiting.js';

export const HAS_PROCESS_GROUPS = process.platform !== 'win32';

const GRACE_MS = 2000;
const POLL_MS = 20;

const LEADER = {
  extendEnv: false,
  detached: HAS_PROCESS_GROUPS,
  cleanup: false,
  buffer: false,
  reject: false,
} as const;

export interface Group {
  child: ResultPromise<typeof LEADER>;
  /** Ends every member, waits up to `drainMs` for the last output, and closes the pipes. */
  end(this: void, drainMs?: number): Promise<void>;
}

/** Starts a program as the leader of a new group, with `env` as its whole environment. The caller must end it. */
export function startGroup(command: string, args: readonly string[], cwd: string, env: Environment): Group {
  const child = execa(command, args, { ...LEADER, cwd, env });
  const { pid } = child;
  if (pid === undefined) return { child, end: async () => {} };
  // The terminal's Ctrl-C does not reach another group, so our own death must take the group along.
  const forgetExit = onExit(() => killGroup(pid));
  const closed = new Promise((resolve) => child.once('close', resolve));
  // A program may exit without reading its input.
  child.stdin.on('error', () => undefined);
  return {
    child,
    async end(drainMs) {
      // On Windows a tree can be found only from its living root, whose number may since have been given to another.
      if (HAS_PROCESS_GROUPS || (child.exitCode ?? child.signalCode) === null) await endGroup(pid);
      forgetExit();
      if (drainMs) await atMost(drainMs, closed);
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    },
  };
}

/** Whether the group still had a member. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch (error) {
    // macOS says EPERM of a group in which only zombies are left.
    if (hasCode(error, 'ESRCH', 'EPERM')) return false;
    throw error;
  }
}

async function isEmptyWithin(leader: number, ms: number): Promise<boolean> {
  for (let waited = 0; waited < ms; waited += POLL_MS) {
    if (!signalGroup(leader, 0)) return true;
    await sleep(POLL_MS);
  }
  return false;
}

/** Synchronous, so that it can run while we exit. */
function killGroup(leader: number): void {
  if (HAS_PROCESS_GROUPS) signalGroup(leader, 'SIGKILL');
  else spawnSync('taskkill', ['/pid', String(leader), '/T', '/F'], { stdio: 'ignore', windowsHide: true });
}

/** Asks every member to end, then ends those that did not. */
async function endGroup(leader: number): Promise<void> {
  if (!HAS_PROCESS_GROUPS) return killGroup(leader);
  if (!signalGroup(leader, 'SIGTERM') || (await isEmptyWithin(leader, GRACE_MS))) return;
  killGroup(leader);
  await isEmptyWithin(leader, GRACE_MS / 4);
}
