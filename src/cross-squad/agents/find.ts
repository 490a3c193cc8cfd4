import { resolve } from 'node:path';
import which from 'which';
import type { Environment } from '../../util/environment.js';

export type FoundAgent = { kind: 'copilot' | 'custom'; command: string } | { kind: 'none'; reason: string };

async function locate(name: string, env: Environment): Promise<string | undefined> {
  const path = env['PATH'] ?? env['Path'];
  // Without a path, `which` would search this process's own.
  if (!path && !/[\\/]/.test(name)) return undefined;
  const found = await which(name, { path, nothrow: true });
  return found ? resolve(found) : undefined;
}

/** The command is absolute, so that it cannot come to mean a file in the checkout where the agent runs. */
export async function findAgent(env: Environment, cwd = process.cwd()): Promise<FoundAgent> {
  const custom = env['SQUAD_TOWER_AGENT'];
  if (!custom) {
    const command = await locate('copilot', env);
    if (command) return { kind: 'copilot', command };
    return {
      kind: 'none',
      reason: 'Copilot CLI is not on PATH: run "npm install -g @github/copilot", or set SQUAD_TOWER_AGENT',
    };
  }
  const onPath = /[\\/]/.test(custom) ? undefined : await locate(custom, env);
  const command = onPath ?? (await locate(resolve(cwd, custom), env));
  if (command) return { kind: 'custom', command };
  return {
    kind: 'none',
    reason: `SQUAD_TOWER_AGENT is "${custom}", which is not an executable file: name a program or an executable script, without arguments`,
  };
}
