import { onTestFinished, vi } from 'vitest';
import { spawnTower } from './cli.js';
import type { FakeGitHub } from './github/index.js';
import { scratchFolder } from './scratch.js';
import { listening, serveEnvironment } from './serve.js';

/** Retries until `check` passes. The limit only ends a hang. */
export function eventually<T>(check: () => T | Promise<T>) {
  return vi.waitFor(check, { timeout: 90_000, interval: 50 });
}

/** What `serve` needs to run against the fake, on a free port and with an empty cache. */
export function appEnvironment(hub: FakeGitHub) {
  return {
    ...serveEnvironment(hub, scratchFolder()),
    // Pacing would make a busy test wait for minutes.
    SQUAD_TOWER_WRITES_PER_MINUTE: '1000000',
  };
}

/** Starts the built `serve` until the test ends. It gets no webhooks before `hub.deliverTo(app.webhookUrl)`. */
export async function startApp(hub: FakeGitHub, env: Record<string, string> = {}) {
  const child = spawnTower(['serve'], { env: { ...appEnvironment(hub), ...env } });
  function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    return child;
  }
  onTestFinished(async () => {
    await stop();
  });

  const server = await listening(child);
  const { logs, runs, metrics } = server;
  return {
    ...server,
    stop,
    /** Resolves when a run has ended and none is waiting or running. With `delayed`, none is planned either. */
    async idle({ delayed = false } = {}) {
      await hub.delivered();
      const busy = new RegExp(`queue_depth\\{state="(waiting|running${delayed ? '|delayed' : ''})"\\} [1-9]`);
      await eventually(async () => {
        if (runs().length === 0 || busy.test(await metrics())) {
          throw new Error(`still busy: ${JSON.stringify(logs.slice(-5))}`);
        }
      });
    },
  };
}
