import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Environment, Home } from '../../util/environment.js';
import { limits, MEGABYTE } from '../../util/limits.js';
import { withScratchFolder } from '../../util/scratch.js';
import { redact, secretsOf } from '../../util/text/redact.js';
import { count, shorten } from '../../util/text/words.js';
import { MINUTE_MS } from '../../util/time.js';
import { anySignal } from '../../util/waiting.js';
import type { AgentOptions, SendOptions, SquadRequest } from '../types.js';
import { copilotArguments } from './copilot-arguments.js';
import { CopilotTranscript } from './copilot-transcript.js';
import { cleanEnvironment } from './environment.js';
import { findAgent } from './find.js';
import { type Ending, supervise } from './process.js';
import { promptFor } from './prompt.js';
import { type Listeners, type Phase, PlainTranscript, type Transcript } from './transcript.js';

export interface AgentRun extends Listeners {
  /** The checkout in which it runs. */
  folder: string;
  prompt: string | Uint8Array;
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
}

const IDLE_MS: Record<Phase, number> = { starting: 5 * MINUTE_MS, thinking: 2 * MINUTE_MS, tool: 15 * MINUTE_MS };
const HEARTBEAT_MS = 15_000;
/** Far more than is shown, so that a secret is found whole. */
const STDERR_CHARACTERS = 20_000;
const LINE_CHARACTERS = 300;

/** A failure's words go to the sender, and may be posted on an issue. */
function linesOf(text: string, secrets: readonly string[]): string[] {
  return redact(stripVTControlCharacters(text), secrets)
    .split(/[\r\n]+/)
    .map((line) => shorten(line.trim(), LINE_CHARACTERS))
    .filter(Boolean);
}

function resultOf(ending: Ending, transcript: Transcript, stderr: string, secrets: readonly string[]): AgentResult {
  const { answer, printed, error } = transcript.finish();
  function failed(reason: string, outcome: AgentResult['outcome'] = 'failed'): AgentResult {
    return { outcome, answer: redact(printed, secrets), reason };
  }
  if (ending.kind === 'not-started') return failed(`the agent could not be started: ${ending.reason}`);
  if (ending.kind === 'stalled') {
    const silence = count(ending.idleMs / 1000, 'second');
    return failed(`the agent stalled: no activity for ${silence}; if it needs longer, raise --idle-timeout`, 'stalled');
  }
  if (ending.kind !== 'exited') return failed('the agent was stopped before it finished', 'cancelled');
  if (ending.code === 0 && !error && answer) return { outcome: 'answered', answer };
  if (error) return failed(linesOf(error, secrets).join(' '));
  const lastWords = linesOf(stderr, secrets).slice(-10).join(' | ');
  const how = ending.signal ? `was ended by ${ending.signal}` : `exited with code ${ending.code}`;
  return failed(`the agent ${how}${ending.code === 0 ? ' and gave no answer' : ''}${lastWords && `: ${lastWords}`}`);
}

async function converse(run: AgentRun, command: string, isCopilot: boolean, logFolder: string): Promise<AgentResult> {
  const { folder, options = {}, onProgress } = run;
  const transcript = isCopilot ? new CopilotTranscript(run) : new PlainTranscript(run);
  const overflow = new AbortController();
  const secrets = secretsOf(run.env);
  let stderr = '';
  const ending = await supervise({
    command,
    args: isCopilot ? copilotArguments(folder, logFolder, options) : [],
    folder,
    env: {
      ...cleanEnvironment(run.env),
      ...(isCopilot ? {} : { SQUAD_TOWER_AGENT: command, SQUAD_TOWER_AGENT_LOGS: logFolder }),
      ...(run.hops === undefined ? {} : { SQUAD_TOWER_HOPS: String(run.hops) }),
    },
    input: run.prompt,
    idleMs: () => options.idleTimeoutMs ?? IDLE_MS[transcript.phase],
    logFolder,
    signal: anySignal(run.signal, overflow.signal),
    onStdout(chunk) {
      if (overflow.signal.aborted) return;
      transcript.read(chunk);
      if (transcript.size > limits.markdownBytes) overflow.abort();
    },
    onStderr(chunk) {
      stderr = (stderr + chunk).slice(-STDERR_CHARACTERS);
      const latest = linesOf(chunk.slice(-STDERR_CHARACTERS), secrets).at(-1);
      if (latest) onProgress?.(latest);
    },
  });
  const result = resultOf(ending, transcript, stderr, secrets);
  if (!overflow.signal.aborted) return result;
  const reason = `the agent printed more than the limit of ${limits.markdownBytes / MEGABYTE} MB, and was stopped`;
  return { outcome: 'failed', answer: result.answer, reason };
}

/** Asks Copilot CLI, or the program in `SQUAD_TOWER_AGENT`, and waits for as long as it is active. */
export async function runAgent(run: AgentRun): Promise<AgentResult> {
  const agent = await findAgent(run.env, run.cwd);
  if (agent.kind === 'none') return { outcome: 'failed', answer: '', reason: agent.reason };
  const isCopilot = agent.kind === 'copilot';
  run.onProgress?.(`starting ${isCopilot ? 'Copilot CLI' : basename(agent.command)}`);

  const startedAt = performance.now();
  const heartbeat = setInterval(() => {
    run.onProgress?.(`still running after ${count(Math.round((performance.now() - startedAt) / 1000), 'second')}`);
  }, HEARTBEAT_MS);
  try {
    return await withScratchFolder((logFolder) => converse(run, agent.command, isCopilot, logFolder));
  } finally {
    clearInterval(heartbeat);
  }
}

/** Has the agent in `folder` work on a request, as `member` if one was chosen. */
export function answerRequest(
  request: SquadRequest,
  folder: string,
  { env, cwd }: Home,
  { member, signal, onProgress, onText, ...options }: SendOptions & Listeners & { member?: string },
): Promise<AgentResult> {
  const prompt = promptFor(request, member);
  return runAgent({ folder, prompt, env, cwd, hops: request.hops, options, signal, onProgress, onText });
}
