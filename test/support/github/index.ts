import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Edits } from '../repository.js';
import { Api } from './api.js';
import { GIT_PATH, installHooks, serveGit } from './git-http.js';
import type { FakeRequest, Interceptor, LoggedRequest, Reply } from './http.js';
import { ACTIONS_BOT, APP_BOT, found, MAINTAINER } from './model.js';
import { manifest, WORKFLOW_TOKEN } from './permissions.js';
import { REGISTRATION_PATH, serveRegistration } from './registration.js';
import { FakeRepository } from './repository.js';
import { type RepositorySettings, RepositoryState } from './state.js';
import { type DeliveryOptions, deliver } from './webhooks.js';
import { app, World } from './world.js';

export type { FakeRequest, Interceptor, LoggedRequest, Reply } from './http.js';
export { APP_BOT } from './model.js';
export type { FakeRepository } from './repository.js';

function parseJson(input: Buffer): unknown {
  try {
    return input.length ? JSON.parse(input.toString()) : undefined;
  } catch (error) {
    return error;
  }
}

/** GitHub on loopback: its REST API, git over HTTP, and webhooks. */
export class FakeGitHub {
  readonly app = app;
  /** In order of arrival. */
  readonly requests: LoggedRequest[] = [];
  /** Webhooks sent because of `deliverTo`. Status 0 is a failed delivery, which GitHub does not repeat either. */
  readonly deliveries: { event: string; payload: object; status: number }[] = [];
  private readonly world = new World(mkdtempSync(join(tmpdir(), 'fake-github-')));
  /** Enforced by the clock that `advanceClock` moves. */
  readonly limits = this.world.limits;
  private readonly faults: string[] = [];
  private readonly api = new Api(this.world, this.faults);
  private readonly interceptors = new Set<Interceptor>();
  private readonly running = new Set<Promise<Reply>>();
  private sending = Promise.resolve();
  private readonly server = createServer((incoming, response) => {
    this.handle(incoming, response).catch((error: unknown) => {
      // A client that was killed in mid-request is no fault of the fake.
      if (incoming.complete && this.server.listening) {
        this.faults.push(`${incoming.method} ${incoming.url}: ${error instanceof Error ? error.stack : String(error)}`);
      }
      response.destroy();
    });
  });

  /** For `GITHUB_API_URL`. */
  get url() {
    return this.world.url;
  }

  /** The manifests that were posted, in order. Each converts to `app`. */
  get registrations() {
    return this.world.registrations;
  }

  async listen() {
    installHooks(this.world.folder);
    // Tests block this process with synchronous git; an idle timeout would then race with the client's next request.
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.world.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** `empty` leaves it without any commit. */
  createRepository(fullName: string, options: RepositorySettings & { files?: Edits; empty?: boolean } = {}) {
    if (this.world.repository(fullName)) throw new Error(`${fullName} exists already`);
    const state = new RepositoryState(this.world, fullName, options);
    this.world.repositories.set(fullName.toLowerCase(), state);
    const repository = new FakeRepository(state);
    if (!options.empty) repository.commit(state.defaultBranch, options.files ?? {}, { message: 'Start' });
    return repository;
  }

  tokenFor(login = MAINTAINER) {
    return this.world.issueToken({ kind: 'user', login });
  }

  /** `permissions` are as in a workflow. `readOnly` lowers them, as for a pull request from a fork. */
  actionsToken(repo: FakeRepository | string, { readOnly = false, permissions = WORKFLOW_TOKEN } = {}) {
    const repository = typeof repo === 'string' ? repo : repo.fullName;
    const lowered = Object.fromEntries(Object.keys(permissions).map((name) => [name, 'read']));
    return this.world.issueToken({
      kind: 'actions',
      login: ACTIONS_BOT,
      repository,
      permissions: readOnly ? lowered : permissions,
    });
  }

  /** Each owner has its own installation. The default is the first repository's, whose id is 1. */
  installationToken(owner?: string, permissions = manifest.default_permissions) {
    const installationId = owner ? this.world.installationId(owner) : 1;
    return this.world.issueToken({ kind: 'installation', login: APP_BOT, installationId, permissions });
  }

  /** Uses up some of a token's hourly quota, as the repository's other workflows do. Returns what is left. */
  spendQuota(token: string, calls: number) {
    const caller = found(this.world.identify(`token ${token}`));
    return Number(this.limits.spend(caller, calls)['x-ratelimit-remaining']);
  }

  setBotPermission(answer: 'none' | 404) {
    this.world.botPermission = answer;
  }

  revoke(token: string) {
    this.world.revoke(token);
  }

  /** API mutations and git pushes, refused ones included. Asking for an installation token is not one. */
  writes() {
    return this.requests.filter(({ method, path }) => method !== 'GET' && !/(access_tokens|upload-pack)$/.test(path));
  }

  /** How many requests used up a token's rate limit: not git, 304s, or calls made as the App itself. */
  countedCalls() {
    const asApp = /^\/app(\/|$)|^\/repos\/[^/]+\/[^/]+\/installation$/;
    return this.requests.filter(({ kind, status, path }) => kind === 'api' && status !== 304 && !asApp.test(path))
      .length;
  }

  clearLog() {
    this.requests.length = 0;
  }

  /** Returns a function that removes the interceptor. The first one added is the outermost. */
  intercept(interceptor: Interceptor) {
    this.interceptors.add(interceptor);
    return () => void this.interceptors.delete(interceptor);
  }

  /** The clock runs with the real one; this shifts it, backwards too. Tokens do not expire by it. */
  advanceClock(ms: number) {
    this.world.clockOffset += ms;
  }

  now() {
    return new Date(this.world.now());
  }

  /** Off, the dependency routes answer 404 and issues have no summary, as on older GitHub Enterprise Servers. */
  setDependencies(available: boolean) {
    this.world.dependencies = available;
  }

  deliver(url: string, event: string, payload: object, options?: DeliveryOptions) {
    return deliver(url, event, payload, options);
  }

  /** Sends a webhook for every change from now on, one at a time. `undefined` stops that. */
  deliverTo(url: string | undefined) {
    this.world.onEvent = url ? (event, payload) => this.send(url, event, payload) : undefined;
  }

  /** Hands every change's webhook to `listener`, in place of `deliverTo`. */
  onEvent(listener: (event: string, payload: object) => void) {
    this.world.onEvent = listener;
  }

  /** Resolves when the webhooks caused so far have been answered. */
  delivered() {
    return this.sending;
  }

  /** Throws if a reply was off-schema, an unknown route was called, or an interceptor threw. */
  async close() {
    this.deliverTo(undefined);
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await Promise.allSettled([closed, this.sending, ...this.running]);
    await rm(this.world.folder, { recursive: true, force: true, maxRetries: 3 });
    const faults = new Set(this.faults.splice(0));
    if (faults.size) throw new Error(`The fake GitHub saw:\n${[...faults].join('\n')}`);
  }

  private send(url: string, event: string, payload: object) {
    this.sending = this.sending.then(async () => {
      if (!this.server.listening) return;
      const { status } = await deliver(url, event, payload).catch(() => ({ status: 0 }));
      this.deliveries.push({ event, payload, status });
    });
  }

  private async handle(incoming: IncomingMessage, response: ServerResponse) {
    const input = await buffer(incoming);
    const { method = 'GET', headers } = incoming;
    const { pathname: path, searchParams: query } = new URL(`${this.url}${incoming.url}`);
    const caller = this.world.identify(headers.authorization);
    const kind = GIT_PATH.test(path) ? 'git' : 'api';
    const body = kind === 'api' ? parseJson(input) : undefined;
    const request: LoggedRequest = { kind, method, path, query, headers, body, login: caller?.login, status: 0 };
    this.requests.push(request);
    const reply = await intercepted([...this.interceptors], request, async () => {
      if (REGISTRATION_PATH.test(path)) return serveRegistration(this.world, request, input);
      if (kind === 'api') return this.api.serve(caller, request);
      const served = serveGit(this.world, caller, request, input);
      this.running.add(served);
      return served.finally(() => this.running.delete(served));
    });
    if (reply === DROPPED) return void response.destroy();
    request.status = reply.status;
    const raw = typeof reply.body === 'string' || reply.body instanceof Uint8Array;
    const type = raw || reply.body === undefined ? {} : { 'content-type': 'application/json; charset=utf-8' };
    response.writeHead(reply.status, { date: this.now().toUTCString(), ...type, ...reply.headers });
    response.end(raw ? reply.body : JSON.stringify(reply.body));
  }
}

const DROPPED: Reply = { status: 0 };

async function intercepted(chain: Interceptor[], request: FakeRequest, serve: () => Promise<Reply>): Promise<Reply> {
  const [first, ...rest] = chain;
  if (!first) return serve();
  let served: Promise<Reply> | undefined;
  function proceed() {
    served ??= intercepted(rest, request, serve);
    return served;
  }
  const answer = await first(request, proceed);
  return answer === 'drop' ? DROPPED : (answer ?? proceed());
}

export async function startFakeGitHub() {
  const hub = new FakeGitHub();
  await hub.listen();
  return hub;
}
