import type { Environment } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { bearerToken, isLoopback, SHORTEST_TOKEN, sameSecret } from '../../util/serving.js';

export const TOKENS_VARIABLE = 'SQUAD_TOWER_HOST_TOKENS';

export interface Caller {
  name: string;
  token: string;
}

/** A name may have several tokens, so that one can be replaced without a gap. No message quotes an entry. */
export function callersFrom(env: Environment): Caller[] {
  const callers: Caller[] = [];
  for (const [index, entry] of (env[TOKENS_VARIABLE] ?? '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .entries()) {
    const where = `${TOKENS_VARIABLE}, entry ${index + 1}`;
    const [, name, token] = /^([\w.-]+)=([!-~]+)$/.exec(entry) ?? [];
    if (!name || !token) throw new UsageError(`${where}: write NAME=TOKEN, with commas between callers`);
    if (token.length < SHORTEST_TOKEN) {
      throw new UsageError(
        `${where}: a token needs ${SHORTEST_TOKEN} characters or more; try \`openssl rand -hex 32\``,
      );
    }

    if (callers.some((other) => other.token === token)) {
      throw new UsageError(`${where}: an earlier entry has the same token; give each caller its own`);
    }
    callers.push({ name, token });
  }
  return callers;
}

/** The empty name where there are no tokens. Every token is compared, so that the time taken tells nothing. */
export function callerWith(authorization: string | undefined, callers: readonly Caller[]): string | undefined {
  if (callers.length === 0) return '';
  return callers.filter(({ token }) => sameSecret(bearerToken(authorization), token)).at(0)?.name;
}

/** A web page can reach loopback under a name of its own, which then shows in Host or Origin. */
export function isOurAddress(url: string, publicUrl: string | undefined): boolean {
  if (!URL.canParse(url)) return false;
  const { hostname } = new URL(url);
  return isLoopback(hostname) || (publicUrl !== undefined && hostname === new URL(publicUrl).hostname);
}
