import { setImmediate as nextTurn } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import type { Environment } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { limits } from '../../util/limits.js';
import { withScratchFolder } from '../../util/scratch.js';
import { redact, secretsOf } from '../../util/text/redact.js';
import { anySignal } from '../../util/waiting.js';
import { refuseSettings } from './acp-hooks.js';
import { isAllowed } from './acp-permission.js';
import { ACP_IDLE_MS, type AcpProcess, launchAcp } from './acp-process.js';
import { AcpTurn } from './acp-turn.js';
import type { AcpAgent } from './catalogue.js';
import type { AgentResult, AgentRun } from './types.js';

const { initialize, session } = acp.methods.agent;
const HELLO: acp.InitializeRequest = { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} };
const GREETING_MS = 30_000;

async function begin({ agent }: AcpProcess, known: AcpAgent, run: AgentRun): Promise<string> {
  const { agentCapabilities } = await agent.request(initialize, HELLO);
  const place: acp.NewSessionRequest = {
    cwd: run.folder,
    mcpServers: [],
    _meta: run.options?.trust ? undefined : known.distrust,
  };
  // Each agent words a lost session in its own way. Any other fault comes up again in the new one.
  const resumed =
    run.session && agentCapabilities?.loadSession
      ? await agent.request(session.load, { ...place, sessionId: run.session }).then(
          () => run.session,
          () => undefined,
        )
      : undefined;
  const sessionId = resumed ?? (await agent.request(session.new, place)).sessionId;
  await agent.request(session.setMode, { sessionId, modeId: known.askingMode });
  return sessionId;
}

/** One prompt to Claude Code, Codex or Gemini CLI. */
export async function converseByAcp(run: AgentRun, command: string, known: AcpAgent): Promise<AgentResult> {
  const { folder, options = {}, onProgress, onText } = run;
  const overflow = new AbortController();
  const signal = anySignal(overflow.signal, run.signal);
  const calls = new Map<string, acp.ToolCallUpdate>();
  let turn: AcpTurn | undefined;
  let running: AcpProcess | undefined;
  let sessionId: string | undefined;
  try {
    if (!options.trust) refuseSettings(folder, known);
    running = await launchAcp({
      command,
      folder,
      env: run.hops === undefined ? run.env : { ...run.env, SQUAD_TOWER_HOPS: String(run.hops) },
      options,
      other: known,
      // A question may name only the id of a call that was described earlier.
      allows: (call) => isAllowed({ ...calls.get(call.toolCallId), ...call }, folder, options.allowTools),
      onUpdate(update) {
        // Before the prompt, it is the history of a loaded session.
        if (!turn) return;
        turn.read(update);
        if (turn.size > limits.markdownBytes) overflow.abort();
        if (update.sessionUpdate === 'tool_call') {
          calls.set(update.toolCallId, update);
          onProgress?.(`running a tool (${update.kind ?? 'other'})`);
        }
        if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
          onText?.(update.content.text);
        }
      },
    });
    sessionId = await running.watch(begin(running, known, run), () => ACP_IDLE_MS.starting, signal);
    await nextTurn();
    turn = new AcpTurn(known.label);
    const text = Buffer.from(sessionId === run.session ? (run.promptInSession ?? run.prompt) : run.prompt).toString();
    const { stopReason } = await running.watch(
      running.agent.request(session.prompt, { sessionId, prompt: [{ type: 'text', text }] }),
      () => options.idleTimeoutMs ?? ACP_IDLE_MS[turn?.isRunningTool ? 'tool' : 'thinking'],
      signal,
    );
    // The last updates may still be on their way through the SDK's handlers.
    await nextTurn();
    return { outcome: 'answered', answer: turn.answer(stopReason), session: sessionId };
  } catch (error) {
    if (!(error instanceof TowerError)) throw error;
    const [answer, reason] = [turn?.said ?? '', error.message].map((text) => redact(text, secretsOf(run.env)));
    return { outcome: run.signal?.aborted ? 'cancelled' : 'failed', answer: answer ?? '', reason, session: sessionId };
  } finally {
    await running?.stop();
  }
}

/** Starts the agent in an empty folder and sends no prompt. Returns the version that it gives. */
export function greet(command: string, known: AcpAgent, env: Environment): Promise<string | undefined> {
  return withScratchFolder(async (folder) => {
    const running = await launchAcp({ command, folder, env, options: {}, other: known, onUpdate() {} });
    try {
      const hello = running.agent.request(initialize, HELLO);
      return (await running.watch(hello, () => GREETING_MS, anySignal())).agentInfo?.version;
    } finally {
      await running.stop();
    }
  });
}
