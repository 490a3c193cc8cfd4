import { once } from 'node:events';
import { UsageError } from '../../../util/errors.js';
import type { Service } from '../../mcp/server.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { leaveSilentRemotes, outliveReader, untilStopped } from '../shared/stopping.js';

interface McpFlags {
  http?: boolean;
  port?: number;
  host?: string;
}

export async function runMcp(context: CliContext, { http, port, host }: McpFlags): Promise<void> {
  if (!http && (port !== undefined || host !== undefined)) throw new UsageError('--port and --host need --http');
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const service: Service = {
    home: homeOf(context),
    listedSquadsOnly: Boolean(http),
    stopping: stopping.signal,
    running: new Set(),
    onError: (error) => context.note(`mcp: ${error.message}`),
  };
  if (!http) process.stdin.once('end', stop).once('close', stop);
  // A client that has gone must not end us before the agents that we started.
  outliveReader();
  const stopped = once(stopping.signal, 'abort');
  await untilStopped(async (signal) => {
    signal.addEventListener('abort', stop);
    const server = http ? await overHttp(context, service, { port, host }) : await overStdio(service);
    await stopped;
    await Promise.allSettled(service.running);
    await server.close();
  });
  leaveSilentRemotes();
}

async function overStdio(service: Service): Promise<{ close(): Promise<void> }> {
  const [{ serveStdio }, { buildServer }] = await Promise.all([
    import('@modelcontextprotocol/server/stdio'),
    import('../../mcp/server.js'),
  ]);
  return serveStdio(() => buildServer(service), { onerror: service.onError });
}

async function overHttp(context: CliContext, service: Service, flags: McpFlags): Promise<{ close(): Promise<void> }> {
  const { serveHttp } = await import('../../mcp/http.js');
  const server = await serveHttp(service, { ...flags, token: context.env['SQUAD_TOWER_MCP_TOKEN']?.trim() });
  context.note(`Serving MCP at ${server.url}`);
  return server;
}
