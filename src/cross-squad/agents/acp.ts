import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import PQueue from 'p-queue';
import type { Environment } from '../../util/environment.js';
import { TowerError, UsageError } from '../../util/errors.js';
import { limits } from '../../util/limits.js';
import { anySignal } from '../../util/waiting.js';
import type { AgentOptions } from '../types.js';
import { refuseHooks } from './acp-hooks.js';
import { ACP_IDLE_MS, type AcpProcess, launchAcp } from './acp-process.js';
import { AcpTurn } from './acp-turn.js';
import { findAgent } from './find.js';

export interface SessionOptions {
  folder: string;
  /** The caller's environment. It is cleaned here. */
  env: Environment;
  /** A session to continue. If Copilot no longer has it, a new one begins. */
  sessionId?: string;
  options?: AgentOptions;
}

export interface Session {
  /** Save it after each answer: it changes if a restarted Copilot has lost the session. */
  readonly id: string;
  /** Waits its turn. A failure is thrown as a `TowerError`, and the session stays usable. */
  ask(text: string, signal?: AbortSignal): Promise<string>;
  close(): Promise<void>;
}

/** Copilot runs a prompt that starts with `/` as a command, such as `/allow-all on`. */
const HEADER = '[MESSAGE] Your last message is all that the sender sees, so put the whole answer in it.';
const { initialize, session } = acp.methods.agent;

async function findCopilot(env: Environment): Promise<string> {
  // SQUAD_TOWER_AGENT names a program that answers one prompt, not one that speaks ACP.
  const found = await findAgent({ ...env, SQUAD_TOWER_AGENT: undefined });
  if (found.kind === 'none') throw new UsageError('Copilot CLI is not on PATH: run "npm install -g @github/copilot"');
  return found.command;
}

async function load(agent: acp.ClientContext, sessionId: string, cwd: string) {
  try {
    return { ...(await agent.request(session.load, { sessionId, cwd, mcpServers: [] })), sessionId };
  } catch (error) {
    if (error instanceof acp.RequestError && /not found/i.test(error.message)) return undefined;
    throw error;
  }
}

function squadChoice(options: readonly acp.SessionConfigOption[]): string {
  const option = options.find(({ id }) => id === 'agent');
  const choices =
    option?.type === 'select' ? option.options.flatMap((each) => ('value' in each ? [each] : each.options)) : [];
  return choices.find(({ value }) => value.toLowerCase() === 'squad')?.value ?? 'squad';
}

async function begin({ agent, hasSquad }: AcpProcess, cwd: string, earlier: string | undefined): Promise<string> {
  await agent.request(initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
  const loaded = earlier ? await load(agent, earlier, cwd) : undefined;
  const { sessionId, configOptions } = loaded ?? (await agent.request(session.new, { cwd, mcpServers: [] }));
  // `--agent` is silently ignored under ACP.
  if (hasSquad) {
    await agent.request(session.setConfigOption, {
      sessionId,
      configId: 'agent',
      value: squadChoice(configOptions ?? []),
    });
  }
  return sessionId;
}

/** One conversation with Copilot CLI that outlives its process. It is read-only unless `options` allow more. */
export async function openSession({ folder, env, sessionId, options = {} }: SessionOptions): Promise<Session> {
  const cwd = resolve(folder);
  const command = await findCopilot(env);
  const closing = new AbortController();
  // A second prompt would cancel the first.
  const queue = new PQueue({ concurrency: 1 });
  let id = sessionId ?? '';
  let onUpdate: ((update: acp.SessionUpdate) => void) | undefined;

  async function start(signal: AbortSignal): Promise<AcpProcess> {
    if (!options.trust) await refuseHooks(cwd);
    // Nobody listens yet, which discards the history that a loaded session replays.
    const started = await launchAcp({ command, folder: cwd, env, options, onUpdate: (update) => onUpdate?.(update) });
    id = await started.watch(begin(started, cwd, id), () => ACP_IDLE_MS.starting, signal);
    await nextTurn();
    return started;
  }
  let copilot = await start(closing.signal);

  async function converse(text: string, signal: AbortSignal): Promise<string> {
    if (signal.aborted) throw new TowerError('Copilot was stopped before it began');
    if (!copilot.isAlive()) {
      await copilot.stop();
      copilot = await start(signal);
    } else if (!options.trust) {
      // The checkout may have been updated since.
      await refuseHooks(cwd);
    }
    const turn = new AcpTurn();
    const overflow = new AbortController();
    onUpdate = (update) => {
      turn.read(update);
      if (turn.size > limits.markdownBytes) overflow.abort();
    };
    try {
      const { stopReason } = await copilot.watch(
        copilot.agent.request(session.prompt, {
          sessionId: id,
          prompt: [{ type: 'text', text: `${HEADER}\n\n${text}` }],
        }),
        () => options.idleTimeoutMs ?? ACP_IDLE_MS[turn.isRunningTool ? 'tool' : 'thinking'],
        AbortSignal.any([signal, overflow.signal]),
      );
      // The last updates may still be on their way through the SDK's handlers.
      await nextTurn();
      return turn.answer(stopReason);
    } finally {
      onUpdate = undefined;
    }
  }

  return {
    get id() {
      return id;
    },
    ask: (text, signal) => queue.add(() => converse(text, anySignal(closing.signal, signal))),
    async close() {
      closing.abort();
      await queue.onIdle();
      await copilot.stop();
    },
  };
}
