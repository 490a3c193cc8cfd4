import { resolve } from 'node:path';
import which from 'which';
import type { Config } from '../../platform/config/schema.js';
import { loadSettings } from '../../platform/config/settings.js';
import { findRoot } from '../../platform/config/working-tree.js';
import type { Environment, Home } from '../../util/environment.js';
import { folderFiles } from '../../util/files.js';
import { errorsIn, type Problem } from '../../util/problem.js';
import { AGENTS, type AgentName } from './catalogue.js';

export type FoundAgent = { kind: AgentName | 'custom'; command: string } | { kind: 'none'; reason: string };

async function locate(name: string, env: Environment): Promise<string | undefined> {
  const path = env['PATH'] ?? env['Path'];
  // Without a path, `which` would search this process's own.
  if (!path && !/[\\/]/.test(name)) return undefined;
  const found = await which(name, { path, nothrow: true });
  return found ? resolve(found) : undefined;
}

/** The command is absolute, so that it cannot come to mean a file in the checkout where the agent runs. */
export async function findAgent(
  env: Environment,
  cwd = process.cwd(),
  name: AgentName = 'copilot',
): Promise<FoundAgent> {
  const custom = env['SQUAD_TOWER_AGENT'];
  if (!custom) {
    const known = AGENTS[name];
    const command = await locate(known.program, env);
    if (command) return { kind: name, command };
    const missing = name === 'copilot' ? known.label : `${known.program}, which runs ${known.label},`;
    return {
      kind: 'none',
      reason: `${missing} is not on PATH: run "npm install -g ${known.package}", or set SQUAD_TOWER_AGENT`,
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

/** How the squad in `folder` has chosen to answer. With `problems`, the defaults may stand in for its choice. */
export async function requestSettings(folder: string): Promise<Config['requests'] & { problems: Problem[] }> {
  const { config, problems } = await loadSettings(folderFiles(findRoot(folder)));
  return { ...config.requests, problems: errorsIn(problems) };
}

export async function findAgentOf(folder: string, { env, cwd }: Pick<Home, 'env' | 'cwd'>): Promise<FoundAgent> {
  return findAgent(env, cwd, (await requestSettings(folder)).agent);
}
