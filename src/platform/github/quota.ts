import { RateLimited } from '../../util/errors.js';
import type { Quota } from '../forge/forge.js';

type Headers = Record<string, string | number | undefined>;

/** A workflow's quota. Of a larger one, no more is left over than of this. */
const SMALLEST_QUOTA = 1000;

/** What GitHub's replies have said of a token's hourly quota. A server without limits says nothing. */
export class QuotaMeter implements Quota {
  private last: { limit: number; remaining: number; resetAt: number } | undefined;
  private clockOffset = 0;
  private share = 0;

  get isLimited(): boolean {
    return this.last !== undefined;
  }

  now(): number {
    return Date.now() + this.clockOffset;
  }

  leave(share: number): void {
    this.share = share;
  }

  note(headers: Headers): void {
    const date = Date.parse(String(headers['date']));
    if (!Number.isNaN(date)) this.clockOffset = date - Date.now();
    const read = (name: string): number => Number(headers[`x-ratelimit-${name}`]);
    const told = { limit: read('limit'), remaining: read('remaining'), resetAt: read('reset') * 1000 };
    if (!Object.values(told).some(Number.isNaN)) this.last = told;
  }

  /** Throws in place of a call that would use what is to be left. */
  admit(): void {
    if (!this.last || this.share === 0) return;
    const { limit, remaining, resetAt } = this.last;
    if (resetAt <= this.now() || remaining > Math.min(limit, SMALLEST_QUOTA) * this.share) return;
    const stop = new RateLimited(new Date(resetAt - this.clockOffset));
    stop.message = `GitHub's rate limit is nearly reached, and the rest is left for other work: try again after ${stop.retryAt.toISOString()}`;
    throw stop;
  }
}
