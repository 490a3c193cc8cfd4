import { createHash } from 'node:crypto';
import type { FakeRequest, Reply } from './http.js';
import { type Caller, Refusal } from './model.js';
import type { Cursor, Route } from './route.js';
import { appRoutes } from './routes/apps.js';
import { branchRoutes } from './routes/branches.js';
import { checkRoutes } from './routes/checks.js';
import { commentRoutes } from './routes/comments.js';
import { issueRoutes } from './routes/issues.js';
import { labelRoutes } from './routes/labels.js';
import { mergeRoutes } from './routes/merges.js';
import { pullRoutes } from './routes/pulls.js';
import { repositoryRoutes } from './routes/repositories.js';
import { component, fill, replySchema, requestSchema, violation } from './spec.js';
import type { World } from './world.js';

const ROUTES = [
  appRoutes,
  branchRoutes,
  checkRoutes,
  commentRoutes,
  issueRoutes,
  labelRoutes,
  mergeRoutes,
  pullRoutes,
  repositoryRoutes,
].flat();

function pageSize(url: URL) {
  return Math.min(Number(url.searchParams.get('per_page')) || 30, 100);
}

/** As GitHub lists issues: `after` decides where a page starts, whatever `page` says, and no link names the last. */
function paginateByCursor<Item>(items: Item[], url: URL, { of, isAfter }: Cursor<Item>) {
  const size = pageSize(url);
  const page = Number(url.searchParams.get('page')) || 1;
  const after = url.searchParams.get('after');
  const rest = after ? items.filter((item) => isAfter(item, atob(after))) : items.slice((page - 1) * size);
  const last = rest[size - 1];
  if (!last || rest.length === size) return { items: rest, link: '' };
  url.searchParams.set('page', String(page + 1));
  url.searchParams.set('after', btoa(of(last)));
  return { items: rest.slice(0, size), link: `<${url.href}>; rel="next"` };
}

function paginate<Item>(items: Item[], url: URL) {
  const size = pageSize(url);
  const page = Number(url.searchParams.get('page')) || 1;
  const last = Math.ceil(items.length / size);
  const targets = { ...(page < last && { next: page + 1, last }), ...(page > 1 && { prev: page - 1, first: 1 }) };
  const links = Object.entries(targets).map(([relation, target]) => {
    url.searchParams.set('page', String(target));
    return `<${url.href}>; rel="${relation}"`;
  });
  return { items: items.slice((page - 1) * size, page * size), link: links.join(', ') };
}

function refused({ status, message, errors, headers }: Refusal): Reply {
  return { status, headers, body: { message, errors, documentation_url: 'https://docs.github.com/rest' } };
}

/** The REST API: routing, validation, paging, ETags and rate limits. */
export class Api {
  private readonly world: World;
  private readonly faults: string[];

  constructor(world: World, faults: string[]) {
    this.world = world;
    this.faults = faults;
  }

  serve(caller: Caller | undefined, request: FakeRequest): Reply {
    if (!caller) return refused(new Refusal(401, 'Bad credentials'));
    const line = `${request.method} ${request.path}`;
    const route = ROUTES.find(({ pattern }) => pattern.test(line));
    if (!route) {
      this.faults.push(`Unknown route: ${line}`);
      return refused(new Refusal(404, 'Not Found'));
    }
    const { limits } = this.world;
    const limited = limits.admit(caller, request.method !== 'GET' && request.path.startsWith('/repos/'));
    if (limited) return { ...limited, headers: { ...limited.headers, ...limits.spend(caller, 0) } };
    const reply = this.conform(route, this.run(route, caller, request));
    if (request.method === 'GET' && reply.status === 200) {
      // The ETag covers the token and the body alone, so a full page stays "not modified" when a further page appears.
      const covered = JSON.stringify([request.headers.authorization, reply.body]);
      const etag = `W/"${createHash('sha1').update(covered).digest('hex')}"`;
      if (request.headers['if-none-match'] === etag) {
        return { status: 304, headers: { etag, ...limits.spend(caller, caller.kind === 'anonymous' ? 1 : 0) } };
      }
      reply.headers = { ...reply.headers, etag };
    }
    return { ...reply, headers: { ...reply.headers, ...limits.spend(caller, 1) } };
  }

  private run(route: Route, caller: Caller, { method, path, query, body }: FakeRequest): Reply {
    const { world } = this;
    const groups = Object.entries(route.pattern.exec(`${method} ${path}`)?.groups ?? {});
    const params = Object.fromEntries(groups.map(([key, value]) => [key, decodeURIComponent(value)]));
    const headers: Record<string, string> = {};
    function page<Item>(all: Item[], cursor?: Cursor<Item>) {
      const url = new URL(`${world.url}${path}?${query.toString()}`);
      const { items, link } = cursor ? paginateByCursor(all, url, cursor) : paginate(all, url);
      if (link) headers.link = link;
      return items;
    }
    try {
      if (body instanceof SyntaxError) throw new Refusal(400, 'Problems parsing JSON');
      const schema = requestSchema(route.name);
      const problem = schema && violation(schema, body ?? {});
      if (problem) throw new Refusal(422, `Invalid request.\n\n${problem}`);
      return {
        status: route.status,
        headers,
        body: route.handle({ world, caller, params, query, body: body ?? {}, page }),
      };
    } catch (error) {
      if (error instanceof Refusal) return refused(error);
      throw error;
    }
  }

  private conform({ name, itemSchema, filled }: Route, reply: Reply): Reply {
    const schema = replySchema(name, reply.status);
    if (!schema) return { ...reply, body: undefined };
    const shape = itemSchema ? { items: component(itemSchema) } : schema;
    const body = reply.status < 400 && !filled ? fill(shape, reply.body) : reply.body;
    const problem = violation(schema, body);
    if (problem) this.faults.push(`Off-schema ${reply.status} for ${name}: ${problem}`);
    return { ...reply, body };
  }
}
