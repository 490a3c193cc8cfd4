import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { readLocal } from '../../platform/git/local.js';
import { pushRemoteOf, remoteOfClone } from '../../platform/git/push-remote.js';
import { isUrl, type Remote, withoutCredentials } from '../../platform/git/remote.js';
import { unique } from '../../util/collections.js';
import { listOf } from '../../util/text/words.js';

/** The repository whose branches a sweep without `--repo` judges. */
export interface Place {
  /** A URL or a path, to mirror and to push to. */
  remote: Remote;
  name: string;
  /** The top of the working tree that the command was run in. */
  workingTree: string | undefined;
  /** Whether its HEAD names the default branch. In a working clone it is only what someone is working on. */
  headIsDefault: boolean;
  checkedOut: string[];
  /** As the clone's settings spell it, before any `insteadOf`. */
  configuredUrl?: string;
  /** What the user should know when the clone's remote has more than one address. */
  note?: string;
}

async function onThisMachine(folder: string, workingTree: string | undefined): Promise<Place> {
  const local = await readLocal(folder);
  const fields = await local.git.fields(['worktree', 'list', '--porcelain', '-z']);
  return {
    remote: { url: local.gitFolder },
    name: local.workingTree ?? local.gitFolder,
    workingTree,
    headIsDefault: local.bare,
    checkedOut: fields.flatMap((field) => /^branch refs\/heads\/(.+)$/.exec(field)?.[1] ?? []),
  };
}

/** Where a clone pushes; or the repository itself, when it is bare or has no remote. */
export async function findPlace(cwd: string): Promise<Place> {
  const { git, bare, workingTree, gitFolder, settings } = await readLocal(cwd);
  const found = bare ? undefined : await pushRemoteOf(git, workingTree ?? gitFolder);
  if (!found) return onThisMachine(cwd, workingTree);
  const { url, fetchUrl } = found;
  const name = withoutCredentials(url);
  const others = unique([fetchUrl, ...found.pushUrls]).filter((each) => each !== url);
  const note =
    others.length > 0
      ? `The remote ${found.name} has several addresses. This reads ${name}, and changes nothing at ${listOf(others.map(withoutCredentials))}.`
      : undefined;
  const pushUrls = found.pushUrls.slice(0, 1);
  if (!isUrl(url) && existsSync(resolve(url, '.git'))) {
    const place = await onThisMachine(url, workingTree);
    return { ...place, remote: { ...place.remote, pushUrls }, note };
  }
  const remote = await remoteOfClone(git, { ...found, pushUrls });
  const configuredUrl = url === fetchUrl ? settings.get(`remote.${found.name}.url`)?.[0] : undefined;
  return { remote, name, workingTree, headIsDefault: true, checkedOut: [], configuredUrl, note };
}
