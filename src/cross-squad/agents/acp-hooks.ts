import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { hasCode, UsageError } from '../../util/errors.js';
import { readTextFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import type { AcpAgent } from './catalogue.js';

const SETTINGS = ['.github/copilot', '.claude'].flatMap((folder) => [
  `${folder}/settings.json`,
  `${folder}/settings.local.json`,
]);
const withHooks = z.object({
  hooks: z.record(z.string(), z.unknown()).refine((hooks) => Object.keys(hooks).length > 0),
});

/** Copilot looks in the root of the repository, wherever in it it starts. */
function foldersUpToRoot(folder: string): string[] {
  const folders: string[] = [];
  for (let current = resolve(folder); !folders.includes(current); current = dirname(current)) {
    folders.push(current);
    if (existsSync(join(current, '.git'))) return folders;
  }
  return folders.slice(0, 1);
}

async function hookFileIn(folder: string): Promise<string | undefined> {
  const hooks = join(folder, '.github/hooks');
  const names = await readdir(hooks, { recursive: true }).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  });
  const name = names.find((each) => /\.json$/i.test(each));
  if (name) return join(hooks, name);
  for (const file of SETTINGS.map((path) => join(folder, path))) {
    if (withHooks.safeParse(parse((await readTextFile(file, limits.dataFileBytes)) ?? '')).success) return file;
  }
  return undefined;
}

/** Under ACP, Copilot runs a repository's hooks without asking, and no setting stops it. */
export async function refuseHooks(folder: string): Promise<void> {
  for (const each of foldersUpToRoot(folder)) {
    const file = await hookFileIn(each);
    if (file) {
      throw new UsageError(
        `Copilot would run the hooks in ${file}, even in a read-only session: read them, then pass --trust`,
      );
    }
  }
}

export function refuseSettings(folder: string, { label, settings }: AcpAgent): void {
  const file = foldersUpToRoot(folder)
    .flatMap((each) => settings.map((path) => join(each, path)))
    .find((path) => existsSync(path));
  if (file) throw new UsageError(`${label} would load ${file}, which can run commands: read it, then pass --trust`);
}
