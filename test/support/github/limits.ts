import type { Reply } from './http.js';
import type { Caller } from './model.js';
import type { World } from './world.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

/** A new token brings no new quota: it belongs to the person, the installation or the workflow's repository. */
function accountOf(caller: Caller) {
  if (caller.kind === 'actions') return `actions ${caller.repository.toLowerCase()}`;
  return `${caller.kind} ${caller.kind === 'installation' ? caller.installationId : caller.login}`;
}

function refusal(message: string, headers = {}): Reply {
  return { status: 403, headers, body: { message, documentation_url: 'https://docs.github.com/rest' } };
}

/** GitHub's rate limits, by the fake's clock. It does not say which writes create content, so all of them count. */
export class RateLimits {
  callsPerHour = { anonymous: 60, actions: 1000, user: 5000, installation: 5000, app: 5000 };
  writesPerMinute = 80;
  writesPerHour = 500;
  /** How many requests were refused for a limit. */
  refused = 0;
  private readonly world: World;
  private readonly accounts = new Map<string, { used: number; resetAt: number; writes: number[] }>();

  constructor(world: World) {
    this.world = world;
  }

  /** As on an Enterprise Server, for a test that packs hours of work into seconds. */
  lift() {
    this.callsPerHour = { anonymous: 1e9, actions: 1e9, user: 1e9, installation: 1e9, app: 1e9 };
    this.writesPerMinute = this.writesPerHour = Infinity;
  }

  /** The refusal, if a limit is reached. Otherwise a write is counted. */
  admit(caller: Caller, isWrite: boolean): Reply | undefined {
    const account = this.account(caller);
    if (account.used >= this.callsPerHour[caller.kind]) {
      this.refused++;
      return refusal(`API rate limit exceeded for ${caller.kind === 'user' ? 'user' : 'installation'}.`);
    }
    if (!isWrite) return undefined;
    const now = this.now();
    const freeAt = Math.max(
      (account.writes.at(-this.writesPerMinute) ?? 0) + MINUTE_MS,
      (account.writes.at(-this.writesPerHour) ?? 0) + HOUR_MS,
    );
    if (freeAt <= now) return void account.writes.push(now);
    this.refused++;
    return refusal(
      'You have exceeded a secondary rate limit and have been temporarily blocked from content creation.',
      {
        'retry-after': String(Math.ceil((freeAt - now) / 1000)),
      },
    );
  }

  /** Returns the headers that report what is left. */
  spend(caller: Caller, calls: number) {
    const account = this.account(caller);
    account.used += calls;
    const limit = this.callsPerHour[caller.kind];
    return {
      'x-ratelimit-limit': String(limit),
      'x-ratelimit-used': String(account.used),
      'x-ratelimit-remaining': String(Math.max(0, limit - account.used)),
      'x-ratelimit-reset': String(account.resetAt / 1000),
      'x-ratelimit-resource': 'core',
    };
  }

  private now() {
    return Date.parse(this.world.now());
  }

  private account(caller: Caller) {
    const now = this.now();
    const account = this.accounts.get(accountOf(caller)) ?? { used: 0, resetAt: 0, writes: [] };
    if (account.resetAt <= now) Object.assign(account, { used: 0, resetAt: now + HOUR_MS });
    this.accounts.set(accountOf(caller), account);
    return account;
  }
}
