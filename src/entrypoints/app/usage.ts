import { randomUUID } from 'node:crypto';
import { MINUTE_MS } from '../../util/time.js';

/** What one installation has used of GitHub's limits. Times are in milliseconds since 1970. */
export interface Usage {
  /** The end of a rate limit that GitHub announced. */
  limitedUntil: number;
  /** Scheduled runs wait until then, when the hourly quota is renewed. Version 0.1.0 did not store it. */
  scarceUntil?: number;
  /** The writes of the last minute. */
  writes: number[];
  /** The runs in progress. Each has a few writes set aside. */
  runs: { id: string; at: number }[];
  /** When some replica last queued all its repositories. */
  roundAt: number;
}

export interface UsageStore {
  /** Lets `change` read and alter the record, while nobody else can. */
  withUsage<T>(installationId: number, change: (usage: Usage) => T): Promise<T>;
}

export function noUsage(): Usage {
  return { limitedUntil: 0, writes: [], runs: [], roundAt: 0 };
}

/** Checks are written first, so these cover a push's check even when the run may write nothing else. */
const SET_ASIDE = 3;
/** Shares of a minute's writes. Past the first only webhooks' runs begin; past the second runs wind up. */
const BACKGROUND_SHARE = 0.5;
const BULK_SHARE = 0.75;
/** The share of the hourly quota that scheduled runs leave to webhooks. Each new token makes their reads count again. */
const RESERVED_SHARE = 0.5;

function spent(usage: Usage): number {
  const since = Date.now() - MINUTE_MS;
  usage.writes = usage.writes.filter((at) => at > since);
  usage.runs = usage.runs.filter(({ at }) => at > since);
  return usage.writes.length + usage.runs.length * SET_ASIDE;
}

/** One run's part of its installation's writes. */
export class Allowance {
  readonly #id = randomUUID();
  readonly #usedUp = new AbortController();
  /** Aborted when the run must make no further write. */
  readonly usedUp: AbortSignal = this.#usedUp.signal;
  #left = SET_ASIDE;
  /** The writes for which the store has not yet said whether there was room. */
  #unanswered = 0;
  #scarceUntil = 0;
  #recorded: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: UsageStore,
    private readonly installationId: number,
    private readonly perMinute: number,
  ) {}

  /** A date is when to ask again. `later`: the installation has written too much in the last minute. */
  begin(urgent: boolean, scheduled = false): Promise<'now' | 'later' | Date> {
    return this.store.withUsage(this.installationId, (usage) => {
      const until = Math.max(usage.limitedUntil, scheduled ? (usage.scarceUntil ?? 0) : 0);
      if (until > Date.now()) return new Date(until);
      if (spent(usage) + SET_ASIDE > this.perMinute * (urgent ? 1 : BACKGROUND_SHARE)) return 'later';
      usage.runs.push({ id: this.#id, at: Date.now() });
      return 'now';
    });
  }

  /** A write for which there is no room uses up one of those that are set aside. */
  wrote(): void {
    this.#unanswered += 1;
    const answer = this.store
      .withUsage(this.installationId, (usage) => {
        usage.writes.push(Date.now());
        usage.runs = [...this.#others(usage), { id: this.#id, at: Date.now() }];
        return spent(usage) <= this.perMinute * BULK_SHARE;
      })
      .then(
        (room) => {
          this.#unanswered -= 1;
          if (!room && --this.#left <= 0) this.#usedUp.abort();
        },
        () => this.#usedUp.abort(),
      );
    this.#recorded = Promise.all([this.#recorded, answer]);
  }

  /** A run goes ahead of a slow store by what is set aside, and then waits for it. */
  async beforeWrite(): Promise<void> {
    if (this.#unanswered >= this.#left) await this.#recorded;
  }

  sawQuota(remaining: number, limit: number, resetAt: Date): void {
    if (remaining < limit * RESERVED_SHARE) this.#scarceUntil = resetAt.getTime();
  }

  async end(limitedUntil?: Date): Promise<void> {
    await this.#recorded;
    await this.store.withUsage(this.installationId, (usage) => {
      usage.runs = this.#others(usage);
      usage.limitedUntil = Math.max(usage.limitedUntil, limitedUntil?.getTime() ?? 0);
      usage.scarceUntil = Math.max(usage.scarceUntil ?? 0, this.#scarceUntil);
    });
  }

  #others(usage: Usage): Usage['runs'] {
    return usage.runs.filter(({ id }) => id !== this.#id);
  }
}
