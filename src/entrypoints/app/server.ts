import { once } from 'node:events';
import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import { createNodeMiddleware } from 'probot';
import { hasCode, messageOf, UsageError } from '../../util/errors.js';
import { listen } from '../../util/serving.js';
import { version } from '../../util/version.js';
import { statusOf } from '../../platform/github/errors.js';
import { reconcile } from '../../engine/reconcile.js';
import type { Reaction } from './events.js';
import { createHttpServer, WEBHOOK_PATH } from './http.js';
import { createProbot, Installations } from './installations.js';
import { Metrics } from './metrics.js';
import { keyOf, type Queue } from './queue.js';
import { Rounds } from './rounds.js';
import type { AppSettings } from './settings.js';
import { webhookApp } from './webhooks.js';
import { createWorker } from './worker.js';

const CREDENTIALS_WAIT_MS = 3000;

export interface RunningApp {
  /** Resolves when the deliveries and the writes in progress have ended. */
  stop(): Promise<void>;
}

export async function startApp(settings: AppSettings, queue: Queue, log: Logger): Promise<RunningApp> {
  const probot = createProbot(settings, log);
  const installations = new Installations(probot, settings.apiUrl);
  await refuseWrongCredentials(installations);

  const metrics = new Metrics(queue);
  const rounds = new Rounds({ installations, queue, intervalMs: settings.intervalSeconds * 1000, log });

  const running = new Map<string, AbortController>();
  function onReaction({ access, jobs }: Reaction): void {
    for (const job of jobs) running.get(keyOf(job))?.abort();
    if (!access) return;
    if (access.change === 'ended') return installations.forget(access.installationId);
    installations.renewToken(access.installationId);
    // The list of repositories is optional in these events.
    if (jobs.length === 0) void rounds.visit(access.installationId);
  }

  const app = webhookApp({ appId: settings.appId, queue, onReaction });
  const server = createHttpServer({
    webhooks: await createNodeMiddleware(app, { probot, webhooksPath: WEBHOOK_PATH }),
    async notReady() {
      if (!(await queue.ready())) return 'the queue does not answer';
      return installations.identified ? undefined : 'GitHub has not answered yet';
    },
    metrics,
    log,
  });
  const url = await listen(server, settings.host, settings.port).catch((error: unknown) => {
    throw cannotListen(settings, error);
  });
  const { cacheFolder, writesPerMinute } = settings;
  await queue.start(
    createWorker({ reconcile, installations, usage: queue, writesPerMinute, cacheFolder, running, metrics, log }),
  );
  rounds.begin();
  log.info({ url, webhookPath: WEBHOOK_PATH, version }, 'listening');

  return {
    async stop() {
      rounds.stop();
      server.close();
      await Promise.all([once(server, 'close'), queue.stop()]);
    },
  };
}

/** Only a refusal stops the start. While GitHub is down or slow, the server runs and keeps trying. */
async function refuseWrongCredentials(installations: Installations): Promise<void> {
  try {
    await pTimeout(installations.login(), { milliseconds: CREDENTIALS_WAIT_MS });
  } catch (error) {
    if (statusOf(error) !== 401) return;
    throw new UsageError(
      `GitHub refused APP_ID with this private key; check that both are the same App's (${messageOf(error)})`,
    );
  }
}

function cannotListen({ host, port }: AppSettings, error: unknown): UsageError {
  if (hasCode(error, 'EADDRINUSE')) return new UsageError(`port ${port} is in use on ${host}; set PORT to another`);
  return new UsageError(`cannot listen on ${host}:${port}; check HOST and PORT (${messageOf(error)})`);
}
