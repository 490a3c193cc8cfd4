import { type Caller, found, Refusal, type Role } from './model.js';
import { isGranted, permissionsFor } from './permissions.js';
import type { RepositoryState } from './state.js';
import { forbidden, type World } from './world.js';

/** A place in a sorted list, which stays valid when its item leaves the list. */
export interface Cursor<Item> {
  of: (item: Item) => string;
  isAfter: (item: Item, place: string) => boolean;
}

export interface Call<Body = unknown> {
  world: World;
  caller: Caller;
  params: Record<string, string>;
  query: URLSearchParams;
  /** Already validated against GitHub's schema. */
  body: Body;
  /** The page of `items` that was asked for. Sets the reply's Link header. */
  page: <Item>(items: Item[], cursor?: Cursor<Item>) => Item[];
}

export interface RepositoryCall<Body> extends Call<Body> {
  repo: RepositoryState;
  actor: string;
}

export interface Route {
  /** Method and path as GitHub's description spells them. */
  name: string;
  pattern: RegExp;
  status: number;
  handle: (call: Call) => unknown;
  /** For a reply that GitHub's description gives no usable shape to fill in from. */
  itemSchema?: string;
  /** For a reply with several shapes, of which the handler has chosen and filled in one. */
  filled?: boolean;
}

export function route(name: string, handle: Route['handle'], status = name.startsWith('POST') ? 201 : 200): Route {
  const source = name.replace(/\{(\w+)\}/g, (_, key: string) => {
    if (/_(number|id)$/.test(key)) return `(?<${key}>\\d+)`;
    return `(?<${key}>${key === 'branch' || key === 'ref' ? '.+' : '[^/]+'})`;
  });
  return { name, pattern: new RegExp(`^${source}$`), status, handle };
}

/** A route under `/repos/{owner}/{repo}`. `post` is the right to open issues and to comment. */
export function repositoryRoute<Body = undefined>(
  name: string,
  needs: Role | 'post',
  handle: (call: RepositoryCall<Body>) => unknown,
  status?: number,
) {
  const [method, path = ''] = name.split(' ');
  function authorised(call: Call) {
    const { world, caller, params } = call;
    if (caller.kind === 'app') throw new Refusal(401, 'Bad credentials');
    const named = world.repository(`${params.owner}/${params.repo}`);
    const repo = found(named?.allows(caller, 'read') ? named : undefined);
    const level = method === 'GET' ? 'read' : 'write';
    const names = permissionsFor(path, repo, params.issue_number);
    if (!names.some((permission) => isGranted(caller, repo, permission, level))) {
      const accepted = names.map((permission) => `${permission}=${level}`).join('; ');
      throw Object.assign(forbidden(caller), { headers: { 'x-accepted-github-permissions': accepted } });
    }
    if (!(needs === 'post' ? repo.allowsPosting(caller) : repo.allows(caller, needs))) throw forbidden(caller);
    if (repo.archived && method !== 'GET') throw new Refusal(403, 'Repository was archived so is read-only.');
    return handle({ ...call, body: call.body as Body, repo, actor: caller.login ?? '' });
  }
  return route(`${method} /repos/{owner}/{repo}${path}`, authorised, status);
}

export function issueOf({ repo, params }: RepositoryCall<unknown>) {
  return repo.issue(Number(params.issue_number));
}

export function requireAuthorOr(role: Role, { repo, caller }: RepositoryCall<unknown>, author: string) {
  if (caller.login !== author && !repo.allows(caller, role)) throw forbidden(caller);
}

interface Dated {
  id: number;
  createdAt: string;
  updatedAt: string;
}

export function cursorFor(query: URLSearchParams, defaultDirection: 'asc' | 'desc'): Cursor<Dated> {
  const key = query.get('sort') === 'updated' ? 'updatedAt' : 'createdAt';
  const ascending = (query.get('direction') ?? defaultDirection) === 'asc';
  const of = (item: Dated) => `${item[key]} ${String(item.id).padStart(16, '0')}`;
  return { of, isAfter: (item, place) => (ascending ? of(item) > place : of(item) < place) };
}

export function sorted<Item extends Dated>(items: Item[], query: URLSearchParams, defaultDirection: 'asc' | 'desc') {
  const { of, isAfter } = cursorFor(query, defaultDirection);
  return items.toSorted((a, b) => (isAfter(a, of(b)) ? 1 : -1));
}

export function updatedSince<Item extends Dated>(items: Item[], query: URLSearchParams) {
  const since = query.get('since');
  return since ? items.filter((item) => Date.parse(item.updatedAt) >= Date.parse(since)) : items;
}

export function inState<Item extends { state: string }>(items: Item[], query: URLSearchParams) {
  const state = query.get('state') ?? 'open';
  return items.filter((item) => state === 'all' || item.state === state);
}

export type LabelName = string | { name?: string };

export function labelNames(labels: LabelName[] = []) {
  return labels.map((label) => (typeof label === 'string' ? label : (label.name ?? '')));
}
