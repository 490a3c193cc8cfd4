import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import type { Git } from './git.js';
import { HEADS, originFirst } from './refs.js';
import { isUrl, withoutCredentials } from './remote.js';

/** Where a clone pushes. We read there too, since a lease only means something on the remote that it was read from. */
export interface PushRemote {
  name: string;
  /** The address to read: the first of `pushUrls`, unless pushing is switched off. */
  url: string;
  /** The one that decides a race comes first. */
  pushUrls: string[];
  /** Where `git fetch` reads this remote. */
  fetchUrl: string;
}

async function setting(git: Git, key: string): Promise<string> {
  return git.text(['config', '--default=', '--get', key]);
}

/**
 * A branch's upstream does not count, nor a URL as its `pushRemote`, which checking out a pull request leaves behind:
 * a queue or a sweep must not move to another repository because someone looked at a branch.
 */
async function nameOf(git: Git): Promise<string | undefined> {
  const [remotes, head, preferred] = await Promise.all([
    git.lines(['remote']),
    git.text(['symbolic-ref', '--quiet', 'HEAD'], { okCodes: [0, 1] }),
    setting(git, 'remote.pushDefault'),
  ]);
  if (remotes.length === 0) return undefined;
  const ofBranch = head && (await setting(git, `branch.${head.slice(HEADS.length)}.pushRemote`));
  if (remotes.includes(ofBranch)) return ofBranch;
  if (!preferred || remotes.includes(preferred)) return preferred || originFirst(remotes)[0];
  throw new UsageError(
    `git's remote.pushDefault is "${withoutCredentials(preferred)}", and this clone has no such remote: add it, or change the setting`,
  );
}

/** `undefined` for a repository with no remote. Relative paths start at `top`. */
export async function pushRemoteOf(git: Git, top: string): Promise<PushRemote | undefined> {
  const name = await nameOf(git);
  if (name === undefined) return undefined;
  async function addresses(remote: string, ...options: string[]): Promise<string[]> {
    const found = await git.lines(['remote', 'get-url', ...options, '--', remote]);
    return unique(found.map((address) => (isUrl(address) ? address : resolve(top, address))));
  }
  const [[fetchUrl = ''], all] = await Promise.all([addresses(name), addresses(name, '--push', '--all')]);
  // Clones that know only the fetch address must meet this one there.
  const pushUrls = all.includes(fetchUrl) ? unique([fetchUrl, ...all]) : all;
  const [first = fetchUrl] = pushUrls;
  // A push address such as `no_push` is the usual way to make a clone read-only.
  return { name, url: isUrl(first) || existsSync(first) ? first : fetchUrl, pushUrls, fetchUrl };
}
