import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import { type AddressInfo, isIPv4, isIPv6 } from 'node:net';
import { sha256 } from './digest.js';

export const SHORTEST_TOKEN = 16;

/** For a host as it is typed, or as a URL has it. */
export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith('127.'));
}

export function hostInUrl(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

/** Gives the server's origin, with the port that the system chose for 0. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  await once(server.listen(port, host), 'listening');
  return `http://${hostInUrl(host)}:${(server.address() as AddressInfo).port}`;
}

/** Digests are compared, so that the time taken tells neither the secret nor its length. */
export function sameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(secret)));
}

/** Empty when the `Authorization` header holds none. */
export function bearerToken(authorization = ''): string {
  return /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? '';
}
