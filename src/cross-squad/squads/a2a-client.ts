import { AgentCard } from '@a2a-js/sdk';
import { type Client, ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { z } from 'zod';
import type { Environment } from '../../util/environment.js';
import { messageOf, TowerError, UsageError } from '../../util/errors.js';
import { limits, MEGABYTE } from '../../util/limits.js';
import { shorten } from '../../util/text/words.js';

const TOKENS_VARIABLE = 'SQUAD_TOWER_A2A_TOKENS';
export const CALL_TIMEOUT_MS = 15_000;

/** An answer at its limit, with room for JSON's escapes and for being streamed once before. */
const RESPONSE_BYTES = 4 * limits.markdownBytes;

const cardShape = z.looseObject({ name: z.string().trim().min(1), supportedInterfaces: z.array(z.looseObject({})) });

/** Tokens are listed by origin, never by name: a card chooses its own name, and a pull request can edit the registry. */
export function tokenFor(url: string, env: Environment): string | undefined {
  const entries = (env[TOKENS_VARIABLE] ?? '').split(/[\s,]+/).filter(Boolean);
  const tokens = entries.map((entry, index) => {
    const [, address = '', token] = /^(https?:\/\/[^=]+)=([!-~]+)$/i.exec(entry) ?? [];
    if (URL.canParse(address)) return { origin: new URL(address).origin, token };
    throw new UsageError(`${TOKENS_VARIABLE}, entry ${index + 1}: write https://HOST=TOKEN, with commas between hosts`);
  });
  return tokens.find(({ origin }) => origin === new URL(url).origin)?.token;
}

export function tokenAdvice(url: string): string {
  return `add ${new URL(url).origin}=TOKEN to ${TOKENS_VARIABLE}`;
}

function bounded(response: Response, mostBytes: number): Response {
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > mostBytes) throw new TowerError(`the host sent more than the limit of ${mostBytes / MEGABYTE} MB`);
      controller.enqueue(chunk);
    },
  });
  return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
}

/** Every call goes through here, so neither a token nor a question leaves the origin that the user named. */
function fetchWithin(cardUrl: string, env: Environment, mostBytes: number): typeof fetch {
  const { origin } = new URL(cardUrl);
  const token = tokenFor(cardUrl, env);
  return async (input, init) => {
    if (new URL(input instanceof Request ? input.url : input).origin !== origin) {
      throw new TowerError(`the card at ${origin} points to another address, which is not followed`);
    }
    const headers = new Headers(init?.headers);
    if (token) headers.set('Authorization', `Bearer ${token}`);
    const response = await fetch(input, { ...init, headers, redirect: 'manual' }).catch((error: unknown) => {
      const cause = messageOf(error instanceof Error && error.cause ? error.cause : error) || 'no connection';
      throw new TowerError(`cannot reach ${origin} (${cause}): check the address, and that its host is running`);
    });
    const refusal = refusalOf(response.status, origin, token !== undefined);
    if (!refusal) return bounded(response, mostBytes);
    await response.body?.cancel();
    throw new TowerError(`${origin} ${refusal}`);
  };
}

function refusalOf(status: number, origin: string, hasToken: boolean): string | undefined {
  if (status >= 300 && status < 400) return 'redirects, which is not followed: register the address that it moved to';
  if (status === 413) return 'refused the request as past its size limit: send less';
  if (status !== 401) return undefined;
  return hasToken ? `refused the token: correct it in ${TOKENS_VARIABLE}` : `needs a token: ${tokenAdvice(origin)}`;
}

/** The card, with only the endpoints that we can speak to and that are on its own origin. */
export async function readCard(cardUrl: string, env: Environment): Promise<AgentCard> {
  const { origin } = new URL(cardUrl);
  const init = { headers: { 'A2A-Version': '1.0' }, signal: AbortSignal.timeout(CALL_TIMEOUT_MS) };
  const response = await fetchWithin(cardUrl, env, limits.dataFileBytes)(cardUrl, init);
  const { data } = cardShape.safeParse(await response.json().catch(() => undefined));
  if (!response.ok || !data) {
    throw new TowerError(`${cardUrl} gave no A2A 1.0 agent card (HTTP ${response.status}): check the address`);
  }
  const card = AgentCard.fromJSON(data);
  const spoken = card.supportedInterfaces.filter(
    ({ url, protocolBinding, protocolVersion }) =>
      URL.canParse(url) && /^(?:JSONRPC|HTTP\+JSON)$/i.test(protocolBinding) && protocolVersion.startsWith('1.'),
  );
  const [first] = spoken;
  if (!first) throw new TowerError(`${origin} offers A2A 1.0 over neither JSON-RPC nor REST`);
  const supportedInterfaces = spoken.filter(({ url }) => new URL(url).origin === origin);
  if (supportedInterfaces.length > 0) return { ...card, supportedInterfaces };
  throw new TowerError(
    `the card at ${origin} points to ${new URL(first.url).origin}, which is not followed: register that address if you trust it, or have the host correct its --public-url`,
  );
}

export function capabilitiesOn({ skills }: AgentCard): string[] {
  const own = skills.find(({ id }) => id === 'ask');
  return own ? own.tags.filter((tag) => tag !== 'squad') : skills.map(({ name }) => name);
}

/** Whatever fails in `use` comes out as one line. */
export async function withClient<T>(
  cardUrl: string,
  env: Environment,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  const fetchImpl = fetchWithin(cardUrl, env, RESPONSE_BYTES);
  const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })];
  try {
    return await use(await new ClientFactory({ transports }).createFromAgentCard(await readCard(cardUrl, env)));
  } catch (error) {
    if (error instanceof TowerError) throw error;
    throw new TowerError(`${new URL(cardUrl).origin}: ${shorten(messageOf(error).replace(/\s+/g, ' '), 300)}`);
  }
}
