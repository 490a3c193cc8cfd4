import { type Command, InvalidArgumentError } from 'commander';
import type { AgentOptions } from '../../../cross-squad/types.js';

/** Node's timers fire at once when they are set for longer. */
const MOST_SECONDS = 2_000_000;

export function seconds(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= MOST_SECONDS) return value;
  throw new InvalidArgumentError(`Give a number of seconds above 0, such as 90 or 0.5, up to ${MOST_SECONDS}.`);
}

export function wholeNumber(text: string): number {
  const value = Number(text);
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError('Give a whole number above 0.');
}

/** 0 asks the system for a free one. */
export function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a port from 0 to 65535.');
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** The flags of every command that runs an agent. */
export function withAgentOptions(command: Command): Command {
  return command
    .option('--idle-timeout <seconds>', 'end an agent that is inactive for this long', seconds)
    .option('--allow-tool <tool>', 'let the agent use a tool beyond the read-only ones, or `all`; repeatable', repeated)
    .option('--trust', "load the squad's hooks and MCP servers");
}

export interface AgentFlags {
  idleTimeout?: number;
  allowTool?: string[];
  trust?: boolean;
}

export function agentOptionsOf({ idleTimeout, allowTool, trust }: AgentFlags): AgentOptions {
  return { idleTimeoutMs: idleTimeout && idleTimeout * 1000, allowTools: allowTool, trust };
}
