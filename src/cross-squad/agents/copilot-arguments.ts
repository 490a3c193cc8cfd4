import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../util/collections.js';
import type { AgentOptions } from '../types.js';

/** Squad delegates with `task`, and a sub-agent gets this same list. */
const READ_ONLY_TOOLS = ['view', 'grep', 'glob', 'task', 'read_agent', 'list_agents'];

/** Copilot approves by kind, but shows the model tools by name. */
const TOOLS_OF_KIND = new Map([
  ['write', ['create', 'edit', 'apply_patch']],
  ['shell', ['bash', 'powershell'].flatMap((shell) => [shell, `read_${shell}`, `stop_${shell}`, `list_${shell}`])],
  ['url', ['web_fetch']],
]);

function toolsFor(pattern: string): string[] {
  const [, kind = pattern, detail] = /^([^(]+)\((.*)\)$/.exec(pattern) ?? [];
  return TOOLS_OF_KIND.get(kind) ?? [detail ? `${kind}-${detail}` : kind];
}

function approvalFor(pattern: string): string {
  return [...TOOLS_OF_KIND].find(([, tools]) => tools.includes(pattern))?.[0] ?? pattern;
}

function toolArguments(allowed: readonly string[]): string[] {
  if (allowed.includes('all')) return ['--allow-all-tools'];
  // No tool has this name, so the model is shown none.
  if (allowed.includes('none')) return ['--available-tools=none', '--disallow-temp-dir', '--disable-builtin-mcps'];
  return [
    `--available-tools=${unique([...READ_ONLY_TOOLS, ...allowed.flatMap(toolsFor)]).join(',')}`,
    ...allowed.map((pattern) => `--allow-tool=${approvalFor(pattern)}`),
    '--disallow-temp-dir',
    '--disable-builtin-mcps',
  ];
}

/** There is no `-p`: with it Copilot silently drops standard input. */
export function copilotArguments(
  folder: string,
  logFolder: string,
  { allowTools = [], trust }: AgentOptions,
): string[] {
  // Copilot refuses to start when it is asked for an agent that the checkout lacks.
  const hasSquadAgent = ['squad.agent.md', 'squad.md'].some((name) => existsSync(join(folder, '.github/agents', name)));
  return [
    ...(hasSquadAgent ? ['--agent=squad'] : []),
    '--output-format=json',
    '--no-ask-user',
    '--no-auto-update',
    `--log-dir=${logFolder}`,
    ...toolArguments(allowTools),
    ...(trust ? ['--trust-folder'] : []),
  ];
}
