import { generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { RateLimits } from './limits.js';
import { APP_BOT, APP_SLUG, type Caller, Refusal, timestamp } from './model.js';
import type { Registration } from './registration.js';
import type { RepositoryState } from './state.js';

let privateKey: string | undefined;

export const app = {
  id: 4242,
  slug: APP_SLUG,
  webhookSecret: 'fake-webhook-secret',
  /** Made on first use and once a process, as it is slow. */
  get privateKey() {
    privateKey ??= generateKeyPairSync('rsa', { modulusLength: 2048 })
      .privateKey.export({ type: 'pkcs1', format: 'pem' })
      .toString();
    return privateKey;
  },
};

/** Judged by the real clock, which is the one that the client signs with. */
function isAppJwt(token: string) {
  const [header, claims = '', signature = ''] = token.split('.');
  if (!signature) return false;
  const signed = Buffer.from(`${header}.${claims}`);
  if (!verify('sha256', signed, app.privateKey, Buffer.from(signature, 'base64url'))) return false;
  const { iss, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString()) as { iss: unknown; exp: number };
  const secondsLeft = exp - Date.now() / 1000;
  return Number(iss) === app.id && secondsLeft > 0 && secondsLeft <= 600;
}

function numberOf(numbers: Map<string, number>, name: string) {
  const number = numbers.get(name.toLowerCase()) ?? numbers.size + 1;
  numbers.set(name.toLowerCase(), number);
  return number;
}

/** What all repositories of one fake share. */
export class World {
  url = '';
  clockOffset = 0;
  /** Whether issue dependencies exist; older GitHub Enterprise Servers lack them. */
  dependencies = true;
  onEvent?: (event: string, payload: object) => void;
  /** GitHub has been seen to give both answers when asked for the permission of an App's bot. */
  botPermission: 'none' | 404 = 'none';
  readonly limits: RateLimits = new RateLimits(this);
  readonly folder: string;
  /** By lower-case full name. */
  readonly repositories = new Map<string, RepositoryState>();
  readonly registrations: Registration[] = [];
  private readonly tokens = new Map<string, Caller>();
  private readonly accounts = new Map<string, number>();
  private readonly installations = new Map<string, number>();
  // Far from issue numbers, so that code which confuses the two fails.
  private lastId = 100_000;

  constructor(folder: string) {
    this.folder = folder;
  }

  now() {
    return timestamp(Date.now() + this.clockOffset);
  }

  nextId() {
    return ++this.lastId;
  }

  accountId(login: string) {
    return numberOf(this.accounts, login);
  }

  /** One installation an owner, numbered from 1. */
  installationId(owner: string) {
    return numberOf(this.installations, owner);
  }

  installed(installationId?: number) {
    const all = [...this.repositories.values()].filter((repository) => repository.installed);
    return all.filter(({ owner }) => installationId === undefined || this.installationId(owner) === installationId);
  }

  repository(fullName: string) {
    return this.repositories.get(fullName.toLowerCase());
  }

  issueToken(caller: Caller) {
    const token = `${caller.kind === 'user' ? 'ghp' : 'ghs'}_${randomBytes(18).toString('hex')}`;
    this.tokens.set(token, caller);
    return token;
  }

  revoke(token: string) {
    this.tokens.delete(token);
  }

  /** Undefined for bad credentials. */
  identify(authorization: string | undefined): Caller | undefined {
    if (!authorization) return { kind: 'anonymous' };
    const [scheme = '', value = ''] = authorization.split(' ');
    const [user = '', password] = /^basic$/i.test(scheme)
      ? Buffer.from(value, 'base64').toString().split(':')
      : [value];
    const token = password || user;
    return this.tokens.get(token) ?? (isAppJwt(token) ? { kind: 'app', login: APP_BOT } : undefined);
  }
}

export function forbidden(caller: Caller) {
  if (caller.kind === 'anonymous') return new Refusal(401, 'Requires authentication');
  const token = caller.kind === 'user' ? 'personal access token' : 'integration';
  return new Refusal(403, `Resource not accessible by ${token}`);
}
