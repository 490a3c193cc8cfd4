import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, type ResultPromise } from 'execa';
import type { Environment } from '../../util/environment.js';
import { hasCode } from '../../util/errors.js';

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

/** Starts a program as the leader of a new group, with `env` as its whole environment. The caller must end it. */
export function startGroup(
  command: string,
  args: readonly string[],
  cwd: string,
  env: Environment,
): ResultPromise<typeof LEADER> {
  return execa(command, args, { ...LEADER, cwd, env });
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
export function killGroup(leader: number): void {
  if (HAS_PROCESS_GROUPS) signalGroup(leader, 'SIGKILL');
  else spawnSync('taskkill', ['/pid', String(leader), '/T', '/F'], { stdio: 'ignore', windowsHide: true });
}

/** Asks every member to end, then ends those that did not. */
export async function endGroup(leader: number): Promise<void> {
  if (!HAS_PROCESS_GROUPS) return killGroup(leader);
  if (!signalGroup(leader, 'SIGTERM') || (await isEmptyWithin(leader, GRACE_MS))) return;
  killGroup(leader);
  await isEmptyWithin(leader, GRACE_MS / 4);
}
