import type { Environment } from '../../util/environment.js';
import type { AgentOptions } from '../types.js';
import type { AgentName } from './catalogue.js';
import type { Listeners } from './transcript.js';

export interface AgentRun extends Listeners {
  /** Default: Copilot. `SQUAD_TOWER_AGENT` comes before it. */
  agent?: AgentName;
  /** The checkout in which it runs. */
  folder: string;
  prompt: string | Uint8Array;
  /** A session of this agent, in this folder, to continue. If it is lost, a new one begins. */
  session?: string;
  /** Takes the place of `prompt` when `session` could be continued. */
  promptInSession?: string;
  /** The caller's environment. It is cleaned here. */
  env: Environment;
  /** The caller's folder, against which a relative `SQUAD_TOWER_AGENT` is resolved. */
  cwd?: string;
  /** The request's own count, which the agent sees as `SQUAD_TOWER_HOPS`. */
  hops?: number;
  options?: AgentOptions;
  signal?: AbortSignal;
}

export interface AgentResult {
  outcome: 'answered' | 'stalled' | 'failed' | 'cancelled';
  /** Unless it answered, what it had printed. */
  answer: string;
  /** One line. It may quote the agent, so escape it where it is written. */
  reason?: string;
  /** Absent for an agent that keeps none. */
  session?: string;
}
