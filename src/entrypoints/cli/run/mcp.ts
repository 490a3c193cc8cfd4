import { once } from 'node:events';
import { UsageError } from '../../../util/errors.js';
import type { Door } from '../../mcp/server.js';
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
  const door: Door = {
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
    const server = http ? await overHttp(context, door, { port, host }) : await overStdio(door);
    await stopped;
    await Promise.allSettled(door.running);
    await server.close();
  });
  leaveSilentRemotes();
}

async function overStdio(door: Door): Promise<{ close(): Promise<void> }> {
  const [{ serveStdio }, { buildServer }] = await Promise.all([
    import('@modelcontextprotocol/server/stdio'),
    import('../../mcp/server.js'),
  ]);
  return serveStdio(() => buildServer(door), { onerror: door.onError });
}

async function overHttp(context: CliContext, door: Door, flags: McpFlags): Promise<{ close(): Promise<void> }> {
  const { serveHttp } = await import('../../mcp/http.js');
  const server = await serveHttp(door, { ...flags, token: context.env['SQUAD_TOWER_MCP_TOKEN']?.trim() });
  context.note(`Serving MCP at ${server.url}`);
  return server;
}
