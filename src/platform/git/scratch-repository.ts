import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withScratchFolder } from '../../util/scratch.js';
import { Git, inputOf } from './git.js';
import { type Remote, remoteEnvironment, withoutCredentials } from './remote.js';

export interface BareOptions {
  /** Default: `sha1`. */
  objectFormat?: string;
  /** The object folders of repositories that it reads. It gets none of their settings or refs. */
  borrows?: readonly string[];
  /** Its `origin`. */
  remote?: Remote;
}

/** What is about to be deleted is not worth compressing, or waiting for the disk. */
export const DISPOSABLE = ['looseCompression = 0', 'fsync = none'];

/** Without `GIT_DIR`, git would take a damaged repository for a plain folder, and work on one above it. */
export function bareAt(folder: string, remote?: Remote): Git {
  return new Git(folder, { ...(remote && remoteEnvironment(remote)), GIT_DIR: folder });
}

/** Makes an empty bare repository in which no hook runs. Without `git init`, because a scan's start-up time counts. */
export async function createBare(folder: string, options: BareOptions, core: readonly string[] = []): Promise<Git> {
  const { objectFormat = 'sha1', borrows = [], remote } = options;
  const config = [
    '[core]\nrepositoryFormatVersion = 1\nbare = true\nhooksPath = /dev/null\nwarnAmbiguousRefs = false',
    ...core,
    `[extensions]\nobjectFormat = ${objectFormat}`,
    ...(remote ? [`[remote "origin"]\nurl = ${quoted(withoutCredentials(remote.url))}`] : []),
  ];
  await mkdir(join(folder, 'refs'), { recursive: true });
  await writeFile(join(folder, 'HEAD'), 'ref: refs/heads/unborn\n');
  await writeFile(join(folder, 'config'), inputOf(config));
  // Last, so that a folder that has `objects` is a whole repository.
  await mkdir(join(folder, 'objects', 'info'), { recursive: true });
  await writeFile(join(folder, 'objects', 'info', 'alternates'), inputOf(borrows.map(quoted)));
  return bareAt(folder, remote);
}

/** Lends an empty bare repository, and deletes it afterwards. */
export function withScratchRepository<T>(options: BareOptions, use: (git: Git) => Promise<T>): Promise<T> {
  return withScratchFolder(async (folder) => use(await createBare(folder, options, DISPOSABLE)));
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
