import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import type { ChatMessage } from '@microsoft/microsoft-graph-types';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

export const TEAM_ID = 'team-1';
export const CHANNEL_ID = '19:channel@thread.tacv2';
const GRAPH_TOKEN = 'graph-token';
/** The signed-in person, as whom the bridge posts. */
export const SIGNED_IN = { id: 'user-maintainer', name: 'maintainer' };

type Stored = ChatMessage & { id: string; createdDateTime: string; lastModifiedDateTime: string };

export interface Fault {
  method?: 'GET' | 'POST';
  /** Without one, the connection is dropped. */
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** Carry the call out before failing. */
  afterActing?: boolean;
}

interface Said {
  from?: { id: string; name: string };
  replyTo?: string;
  at?: Date;
  with?: ChatMessage;
}

const sentShape = z.object({ body: z.object({ contentType: z.enum(['html', 'text']), content: z.string().min(1) }) });

function refusal(status: number, message: string): [number, unknown] {
  return [status, { error: { code: String(status), message } }];
}

/** One channel of Microsoft Graph, and a Workflows webhook, on loopback until the current test ends. */
export async function startGraph({ pageSize = 50, byFirstPost = false } = {}) {
  const messages: Stored[] = [];
  /** What was posted through Graph. */
  const posted: { id: string; replyTo: string | undefined; content: string }[] = [];
  const webhookPosts: unknown[] = [];
  const requests: { method: string; url: string }[] = [];
  const faults: Fault[] = [];

  /** Someone writes in the channel. `content` is HTML. */
  function say(content: string, { from = SIGNED_IN, replyTo, at = new Date(), with: more }: Said = {}) {
    const id = String(1_700_000_000_000 + messages.length);
    messages.push({
      replyToId: replyTo ?? null,
      messageType: 'message',
      deletedDateTime: null,
      from: { application: null, user: { id: from.id, displayName: from.name } },
      body: { contentType: 'html', content },
      channelIdentity: { teamId: TEAM_ID, channelId: CHANNEL_ID },
      ...more,
      id,
      createdDateTime: at.toISOString(),
      lastModifiedDateTime: more?.lastModifiedDateTime ?? at.toISOString(),
    });
    return id;
  }

  function repliesTo(id: string) {
    return messages.filter((message) => message.replyToId === id).toReversed();
  }

  function lastChange(post: Stored) {
    if (byFirstPost) return Date.parse(post.createdDateTime);
    return Math.max(...[post, ...repliesTo(post.id)].map((message) => Date.parse(message.lastModifiedDateTime)));
  }

  function page(all: Stored[], url: URL) {
    const start = Number(url.searchParams.get('$skiptoken'));
    const end = start + Math.min(pageSize, Number(url.searchParams.get('$top') ?? 20));
    const next = new URL(url);
    next.searchParams.set('$skiptoken', String(end));
    return { value: all.slice(start, end), '@odata.nextLink': end < all.length ? next.href : undefined };
  }

  function listPosts(url: URL) {
    const posts = messages.filter((message) => !message.replyToId).toSorted((a, b) => lastChange(b) - lastChange(a));
    const listed = page(posts, url);
    if (url.searchParams.get('$expand') !== 'replies') return listed;
    const value = listed.value.map((post) => {
      const replies = page(repliesTo(post.id), new URL(`${url.pathname}/${post.id}/replies?$top=50`, url));
      return { ...post, replies: replies.value, 'replies@odata.nextLink': replies['@odata.nextLink'] };
    });
    return { ...listed, value };
  }

  function answer(request: IncomingMessage, body: string): [number, unknown] {
    const url = new URL(request.url ?? '', origin);
    if (Buffer.byteLength(body) > 28_000) return refusal(413, 'Too large');
    if (url.pathname === '/webhook') {
      if (url.href !== webhookUrl) return refusal(401, `Bad signature in ${url.href}`);
      webhookPosts.push(JSON.parse(body));
      return [202, undefined];
    }
    if (request.headers.authorization !== `Bearer ${GRAPH_TOKEN}`) return refusal(401, 'Invalid token');
    const route = /^\/v1\.0\/teams\/([^/]+)\/channels\/([^/]+)\/messages(?:\/([^/]+)\/replies)?$/;
    const [, team, channel, replyTo] = route.exec(decodeURIComponent(url.pathname)) ?? [];
    if (team !== TEAM_ID || channel !== CHANNEL_ID) return refusal(404, 'No such channel');
    if (replyTo && !messages.some(({ id, replyToId }) => id === replyTo && !replyToId))
      return refusal(404, 'No such post');
    if (Number(url.searchParams.get('$top')) > 50) return refusal(400, 'The most for $top is 50');
    if (request.method === 'GET') return [200, replyTo ? page(repliesTo(replyTo), url) : listPosts(url)];
    const sent = sentShape.safeParse(JSON.parse(body));
    if (!sent.success) return refusal(400, 'Missing body content');
    const { content } = sent.data.body;
    posted.push({ id: say(content, { replyTo, with: sent.data }), replyTo, content });
    return [201, messages.at(-1)];
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const body = await readText(request);
    requests.push({ method: request.method ?? '', url: request.url ?? '' });
    const index = faults.findIndex(({ method = request.method }) => method === request.method);
    const [fault] = index < 0 ? [] : faults.splice(index, 1);
    if (fault?.afterActing) answer(request, body);
    const [status, json] = fault ? [fault.status, fault.body] : answer(request, body);
    if (status === undefined) return void response.destroy();
    response.writeHead(status, { 'content-type': 'application/json', ...fault?.headers }).end(JSON.stringify(json));
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${z.object({ port: z.number() }).parse(server.address()).port}`;
  const baseUrl = `${origin}/v1.0`;
  const webhookUrl = `${origin}/webhook?sig=webhook-secret`;
  return {
    baseUrl,
    webhookUrl,
    /** For `graphChannel`. */
    options: { teamId: TEAM_ID, channelId: CHANNEL_ID, baseUrl, token: () => Promise.resolve(GRAPH_TOKEN) },
    env: { SQUAD_TOWER_GRAPH_URL: baseUrl, SQUAD_TOWER_GRAPH_TOKEN: GRAPH_TOKEN },
    say,
    /** Each fault spoils one call, in order. */
    fail: (...next: Fault[]) => void faults.push(...next),
    messages,
    posted,
    webhookPosts,
    requests,
  };
}
