import { BYTES } from '../../platform/git/paths.js';
import { unique } from '../../util/collections.js';
import { answered } from './batches.js';
import { FOLDER_MODE } from './tree-diffs.js';
import type { Workspace } from './workspace.js';

export interface Item {
  mode: string;
  id: string;
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** Some folders of one commit. Reading them costs the same however far a branch is behind, which a diff does not. */
export class Folders {
  constructor(private readonly contents: ReadonlyMap<string, ReadonlyMap<string, Item>>) {}

  /** By path. Empty if the commit has no such folder. */
  inside(folder: string): ReadonlyMap<string, Item> {
    return answered(this.contents.get(folder));
  }

  at(path: string): Item | undefined {
    return this.inside(parentOf(path)).get(path);
  }
}

/** The top folder is `''`. */
export async function readFolders({ git }: Workspace, commit: string, paths: Iterable<string>): Promise<Folders> {
  const folders = unique(paths).map((path) => ({ path, prefix: path && `${path}/` }));
  if (folders.length === 0) return new Folders(new Map());
  // With the slash, a file of that name counts as missing.
  const input = Buffer.from(folders.map(({ prefix }) => `${commit}:${prefix}\0`).join(''), BYTES);
  const { stdout } = await git.run(['cat-file', '--batch=%(objectsize)', '--buffer', '-z'], { input });
  const contents = new Map<string, Map<string, Item>>();
  let at = 0;
  for (const { path, prefix } of folders) {
    const items = new Map<string, Item>();
    contents.set(path, items);
    const missing = `${commit}:${prefix} missing\n`;
    if (stdout.toString(BYTES, at, at + missing.length) === missing) {
      at += missing.length;
      continue;
    }
    const start = stdout.indexOf('\n', at) + 1;
    const end = start + Number(stdout.toString(BYTES, at, start));
    for (at = start; at < end; ) {
      const [space, zero] = [stdout.indexOf(' ', at), stdout.indexOf(0, at)];
      const mode = canonical(Number.parseInt(stdout.toString(BYTES, at, space), 8));
      at = zero + 1 + commit.length / 2;
      items.set(prefix + stdout.toString(BYTES, space + 1, zero), { mode, id: stdout.toString('hex', zero + 1, at) });
    }
    at++;
  }
  return new Folders(contents);
}

/** As a diff prints it. Old trees hold modes such as 100664. */
function canonical(mode: number): string {
  if (mode >> 12 === 0o10) return mode & 0o100 ? '100755' : '100644';
  return mode >> 12 === 0o04 ? FOLDER_MODE : mode.toString(8);
}
