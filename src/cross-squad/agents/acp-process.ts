import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import type { Environment } from '../../util/environment.js';
import { messageOf, TowerError } from '../../util/errors.js';
import { HAS_PROCESS_GROUPS, startGroup } from '../../util/process-group.js';
import { makeScratchFolder } from '../../util/scratch.js';
import { redact, secretsOf } from '../../util/text/redact.js';
import { printable } from '../../util/text/terminal.js';
import { count, shorten } from '../../util/text/words.js';
import { MINUTE_MS } from '../../util/time.js';
import { atMost } from '../../util/waiting.js';
import type { AgentOptions } from '../types.js';
import { type ActivityWatch, watchActivity } from './activity.js';
import type { AcpAgent } from './catalogue.js';
import { copilotArguments } from './copilot-arguments.js';
import { cleanEnvironment } from './environment.js';

export const ACP_IDLE_MS = { starting: 5 * MINUTE_MS, thinking: 5 * MINUTE_MS, tool: 15 * MINUTE_MS };
const EXIT_MS = 2000;
/** Far more than is shown, so that a secret is found whole. */
const STDERR_KEPT = 20_000;
const STDERR_SHOWN = 300;

export interface AcpProcess {
  agent: acp.ClientContext;
  /** Whether the checkout has Squad's agent. */
  hasSquad: boolean;
  isAlive(): boolean;
  /** Waits for `work` for as long as the process is active. If it stalls, dies or is cancelled, the process is ended. */
  watch<T>(work: Promise<T>, idleMs: () => number, signal: AbortSignal): Promise<T>;
  stop(): Promise<void>;
}

interface Launch {
  command: string;
  folder: string;
  env: Environment;
  options: AgentOptions;
  /** Default: Copilot. */
  other?: AcpAgent;
  /** Default: nothing, since Copilot was told on its command line what is allowed. */
  allows?: (call: acp.ToolCallUpdate) => boolean;
  onUpdate: (update: acp.SessionUpdate) => void;
}

function reply({ options }: acp.RequestPermissionRequest, isAllowed = false): acp.RequestPermissionResponse {
  const optionId = options.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'))?.optionId;
  return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
}

export async function launchAcp({
  command,
  folder,
  env,
  options,
  other,
  allows,
  onUpdate,
}: Launch): Promise<AcpProcess> {
  const name = other?.label ?? 'Copilot';
  const { folder: logFolder, remove: removeLogs } = await makeScratchFolder();
  // Copilot refuses `--trust-folder` together with `--acp`.
  const usual = copilotArguments(folder, logFolder, { allowTools: options.allowTools });
  const args = other?.args ?? ['--acp', ...usual.filter((flag) => !/^--(?:agent|output-format)=/.test(flag))];
  // Under ACP it reads the temporary folder unasked, despite `--disallow-temp-dir`, so it gets one of its own.
  const temporary = { TMPDIR: logFolder, TMP: logFolder, TEMP: logFolder };
  const { child, end: endGroup } = startGroup(command, args, folder, {
    ...cleanEnvironment(env, other?.variables),
    ...temporary,
  });
  if (!child.pid) {
    await removeLogs();
    throw new TowerError(`${name} could not be started: ${(await child).originalMessage ?? 'it gave no reason'}`);
  }
  let activity: ActivityWatch | undefined;
  let stderr = '';
  let hasExited = false;
  let stopping: Promise<void> | undefined;
  const exited = new Promise((resolve) => child.once('exit', resolve)).then(() => (hasExited = true));
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = (stderr + chunk).slice(-STDERR_KEPT)));
  const connection = acp
    .client({ name: 'squad-tower' })
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) => reply(params, allows?.(params.toolCall)))
    .onNotification(acp.methods.client.session.update, ({ params }) => {
      activity?.noteActivity();
      onUpdate(params.update);
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>));

  async function end(): Promise<void> {
    // The end of its input lets it save the session and go by itself.
    child.stdin.end();
    if (HAS_PROCESS_GROUPS) await atMost(EXIT_MS, exited);
    await endGroup();
    connection.close();
    await removeLogs();
  }
  const stop = (): Promise<void> => (stopping ??= end());

  async function watch<T>(work: Promise<T>, idleMs: () => number, signal: AbortSignal): Promise<T> {
    const done = new AbortController();
    const trouble = new Promise<never>((_, reject) => {
      activity = watchActivity({ idleMs }, () =>
        reject(new TowerError(`${name} stalled: no activity for ${count(idleMs() / 1000, 'second')}`)),
      );
      const cancel = (): void => reject(new TowerError(`${name} was stopped before it finished`));
      if (signal.aborted) cancel();
      signal.addEventListener('abort', cancel, { signal: done.signal });
      void exited.then(() => reject(new Error('it exited')));
    });
    try {
      return await Promise.race([work, trouble]);
    } catch (error) {
      await stop();
      if (error instanceof TowerError) throw error;
      const lastWords = redact(stderr, secretsOf(env)).slice(-STDERR_SHOWN);
      const reason = [messageOf(error), lastWords.replace(/\s+/g, ' ').trim()].filter(Boolean).join(': ');
      throw new TowerError(`${name} failed: ${shorten(printable(reason), 400)}`);
    } finally {
      activity?.stop();
      done.abort();
    }
  }

  return {
    agent: connection.agent,
    hasSquad: usual.includes('--agent=squad'),
    isAlive: () => !hasExited && !stopping && !connection.signal.aborted,
    watch,
    stop,
  };
}
