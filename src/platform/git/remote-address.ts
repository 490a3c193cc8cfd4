import type { Git } from './git.js';
import { readSetting } from './settings.js';

/** A URL with a scheme, or `user@host:path`. */
const REMOTE = /^(?:[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(:\d+)?\/|(?:[^/@]*@)?([^/:]+):\/?)(.+?)(?:\.git)?\/*$/i;

/** `undefined` for a folder. The host is without the `ssh.` or `www.` that names the same server. */
export function remoteParts(url: string): { host: string; port: string; path: string } | undefined {
  const [, hostInUrl, port = '', hostBeforeColon, path = ''] = REMOTE.exec(url) ?? [];
  const host = /^file:/i.test(url) ? undefined : (hostInUrl ?? hostBeforeColon);
  return host ? { host: host.toLowerCase().replace(/^(?:ssh|www)\./, ''), port, path } : undefined;
}

/** As it is configured. Empty when there is none. */
export async function originUrl(git: Git): Promise<string> {
  return (await readSetting(git, 'remote.origin.url')).trim();
}
