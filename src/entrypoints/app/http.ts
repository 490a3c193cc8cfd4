import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import readBody from 'raw-body';
import { limits, MEGABYTE } from '../../util/limits.js';
import { statusOf } from '../../platform/github/errors.js';
import type { Metrics } from './metrics.js';

export const WEBHOOK_PATH = '/api/github/webhooks';

interface Options {
  /** Probot's middleware, which verifies the signature. */
  webhooks: (request: IncomingMessage, response: ServerResponse) => unknown;
  /** Why the server should get no traffic, if there is a reason. */
  notReady(): Promise<string | undefined>;
  metrics: Metrics;
  log: Logger;
}

export function createHttpServer(options: Options): Server {
  return createServer({ requestTimeout: 60_000 }, (request, response) => {
    route(request, response, options).catch((error: unknown) => {
      options.log.error({ err: error }, 'a request failed');
      if (response.headersSent) response.destroy();
      else answer(response, 500, 'the request failed; the log has the cause');
    });
  });
}

async function route(request: IncomingMessage, response: ServerResponse, options: Options): Promise<void> {
  const path = request.url?.split('?')[0]?.replace(/\/$/, '') ?? '';
  if (![WEBHOOK_PATH, '/healthz', '/readyz', '/metrics'].includes(path)) {
    return answer(response, 404, `not found; webhooks go to ${WEBHOOK_PATH}`);
  }
  const methods = path === WEBHOOK_PATH ? ['POST'] : ['GET', 'HEAD'];
  if (!methods.includes(request.method ?? '')) {
    return answer(response.setHeader('allow', methods), 405, `use ${methods[0]}`);
  }
  if (path === WEBHOOK_PATH) {
    await receive(request, response, options);
    options.metrics.webhooks.inc({ status: response.statusCode });
  } else if (path === '/metrics') {
    const page = await options.metrics.render();
    response.writeHead(200, { 'content-type': options.metrics.contentType }).end(page);
  } else {
    const reason = path === '/readyz' ? await options.notReady() : undefined;
    answer(response, reason ? 503 : 200, reason ?? 'ok');
  }
}

async function receive(request: IncomingMessage, response: ServerResponse, { webhooks }: Options): Promise<void> {
  let body: Buffer;
  try {
    // Probot would buffer a body of any size before it looks at the signature.
    body = await readBody(request, { limit: limits.webhookBytes, length: request.headers['content-length'] });
  } catch (error) {
    // Discarding the rest lets a client that is still sending read our answer.
    request.resume();
    if (statusOf(error) !== 413) return answer(response, 400, 'the body was cut short');
    return answer(response, 413, `the body is larger than the limit of ${limits.webhookBytes / MEGABYTE} MB`);
  }
  await webhooks(Object.assign(request, { body: body.toString() }), response);
}

function answer(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
}
