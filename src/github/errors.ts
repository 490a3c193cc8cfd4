import { messageOf, RateLimited, TowerError } from '../base/errors.js';

export class GitHubError extends TowerError {
  /** `status` is 0 when no reply came, so a write may or may not have taken effect. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof GitHubError && statuses.includes(error.status);
}

/** For `.catch`: these statuses are an answer, `undefined`. Any other failure stays one. */
export function absentOn(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  };
}

export interface FailedRequest {
  response?: { status: number; headers: Record<string, string | number | undefined> };
}

export function explainFailure(error: unknown, request: string): TowerError {
  const { response } = error as FailedRequest;
  const message = messageOf(error).replace(/ - https?:\S+$/, '');
  if (!response) return new GitHubError(`no reply from GitHub to ${request}: ${message}`, 0);
  const { status, headers } = response;
  if (status === 403 || status === 429) {
    if (headers['retry-after']) return new RateLimited(new Date(Date.now() + Number(headers['retry-after']) * 1000));
    if (headers['x-ratelimit-remaining'] === '0') {
      return new RateLimited(new Date(Number(headers['x-ratelimit-reset']) * 1000));
    }
    if (status === 429 || /rate limit/i.test(message)) {
      return new RateLimited();
    }
  }
  if (status === 401)
    return new GitHubError('GitHub refused the token: check that it is valid and has not expired', 401);
  return new GitHubError(`GitHub answered ${status} to ${request}: ${message}`, status);
}

/** The HTTP status of a failed call to GitHub, whichever client made it. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && 'status' in error && typeof error.status === 'number' ? error.status : undefined;
}
