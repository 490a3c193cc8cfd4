import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { remoteOfClone } from '../git/clone-remote.js';
import { readLocal } from '../git/local.js';
import { isUrl, type Remote, withoutCredentials } from '../git/remote.js';

/** The repository whose branches a sweep without GitHub judges. */
export interface Place {
  /** A URL or a path, to mirror and to push to. */
  remote: Remote;
  name: string;
  /** The top of the working tree that the command was run in. */
  workingTree: string | undefined;
  /** Whether its HEAD names the default branch. In a working clone it is only what someone is working on. */
  headIsDefault: boolean;
  checkedOut: string[];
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

/** A clone's origin; or the repository itself, when it is bare or has no remote. */
export async function findPlace(cwd: string): Promise<Place> {
  const { git, bare, remotes, workingTree, gitFolder } = await readLocal(cwd);
  const [remote] = remotes;
  if (bare || remote === undefined) return onThisMachine(cwd, workingTree);
  const address = await git.text(['remote', 'get-url', '--', remote]);
  const url = isUrl(address) ? address : resolve(workingTree ?? gitFolder, address);
  if (!isUrl(address) && existsSync(resolve(url, '.git'))) return onThisMachine(url, workingTree);
  const access = await remoteOfClone(git, url);
  return { remote: access, name: withoutCredentials(url), workingTree, headIsDefault: true, checkedOut: [] };
}
