/** Starting `serve`, for tests and benchmarks alike. The benchmarks run without vitest, so nothing here may need it. */
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { FakeGitHub } from './github/index.js';

export type LogLine = { level: string; msg: string; seconds?: number } & Record<string, unknown>;

type Server = { stdout: Readable } & Promise<{ exitCode?: number; stderr: string }>;

/** What `serve` needs to run against the fake, on a free port. */
export function serveEnvironment({ app, url }: FakeGitHub, cacheFolder: string) {
  return {
    APP_ID: String(app.id),
    PRIVATE_KEY: app.privateKey,
    WEBHOOK_SECRET: app.webhookSecret,
    GITHUB_API_URL: url,
    HOST: '127.0.0.1',
    PORT: '0',
    SQUAD_TOWER_CACHE: cacheFolder,
  };
}

/** Resolves once the server listens. `logs` goes on filling. */
export async function listening(server: Server) {
  const logs: LogLine[] = [];
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).on('line', (text) => {
      const line = JSON.parse(text) as LogLine;
      logs.push(line);
      if (line.msg === 'listening') resolve(String(line.url));
    });
    void server.then(({ exitCode, stderr }) => reject(new Error(`serve exited with ${exitCode}: ${stderr}`)));
  });
  return {
    url,
    webhookUrl: `${url}/api/github/webhooks`,
    logs,
    runs: () => logs.filter(({ msg }) => msg === 'run ended'),
    // A busy caller would otherwise reuse a connection that the server has just closed.
    metrics: async () => (await fetch(`${url}/metrics`, { headers: { connection: 'close' } })).text(),
  };
}
