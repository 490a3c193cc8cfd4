/** A failure that we can explain. Its message is one line for the user, shown without a stack trace. */
export class TowerError extends Error {
  override readonly name: string = this.constructor.name;
  readonly exitCode: number = 1;
}

/** Bad usage or bad configuration: the user must change something before a retry can help. */
export class UsageError extends TowerError {
  override readonly exitCode: number = 2;
}

export class RateLimited extends TowerError {
  /** Where GitHub names no time, it asks for a minute. */
  constructor(
    readonly retryAt = new Date(Date.now() + 60_000),
    server = 'GitHub',
  ) {
    super(`${server}'s rate limit was reached: try again after ${retryAt.toISOString()}`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether a system call failed with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
