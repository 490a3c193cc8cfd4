import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { repoOfRemote } from '../../engine/open-forge.js';
import { parseJson, readDataFile } from '../../platform/data-files/data-file.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { Git } from '../../platform/git/git.js';
import { originUrl } from '../../platform/git/remote-address.js';
import type { Environment } from '../../util/environment.js';
import { folderFiles } from '../../util/files.js';

const OUR_FOLDER = fileURLToPath(new URL('../../..', import.meta.url));

const lockShape = z.object({ packages: z.record(z.string(), z.object({ resolved: z.string().optional() })) });

/** A commit that has not been pushed is of no use to a runner, so this is the newest one that origin has. */
async function clonedFrom(folder: string): Promise<string[]> {
  const git = new Git(folder);
  return [await originUrl(git), await git.text(['merge-base', 'HEAD', 'origin/HEAD'], { okCodes: [0, 1, 128] })];
}

/** npm notes `URL#COMMIT` for a package that came from git, except in a global install. */
async function installedFrom(folder: string): Promise<string[]> {
  const lock = await readDataFile(folderFiles(dirname(folder)), '.package-lock.json', parseJson, lockShape);
  return lock?.value?.packages[`node_modules/${basename(folder)}`]?.resolved?.replace(/^git\+/, '').split('#') ?? [];
}

/** `OWNER/REPO@COMMIT`, if this copy of Squad Tower is known to have come from there. */
export async function ownAddress(env: Environment, folder = OUR_FOLDER): Promise<string | undefined> {
  const source = existsSync(join(folder, '.git')) ? clonedFrom(folder) : installedFrom(folder);
  // The user is then asked for the address.
  const [url = '', commit = ''] = await source.catch(() => []);
  const repo = /^[\da-f]{40}$/.test(commit) ? repoOfRemote(url, env) : undefined;
  return repo && `${fullName(repo)}@${commit}`;
}
