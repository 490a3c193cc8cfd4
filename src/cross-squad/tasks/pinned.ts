import { lstat } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../util/environment.js';
import { usualFolders } from '../../util/environment.js';
import { hasCode, messageOf } from '../../util/errors.js';
import { readTextFile, UnreadableFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import type { Problem } from '../../util/problem.js';
import { parseJson } from '../../platform/data-files/data-file.js';

export interface Pinned {
  file: string;
  patterns: string[];
  /** Why the file cannot be used. `patterns` is then empty. */
  problem?: Problem;
}

/** The key of the repository's configuration, so that a copy of that file serves. */
const pinnedSchema = z.looseObject({ command_whitelist_patterns: z.array(z.string()) });

function allowingNothing(file: string, cause: string, line?: number): Pinned {
  const message = `the pinned allow-list allows nothing until this is fixed: ${cause}`;
  return { file, patterns: [], problem: { severity: 'error', file, line, message } };
}

/** A broken link, or a file that we may not look at, is not absent: someone meant to pin a list. */
async function isAbsent(file: string): Promise<boolean> {
  return lstat(file).then(
    () => false,
    (error: unknown) => hasCode(error, 'ENOENT', 'ENOTDIR'),
  );
}

/** This machine's own allow-list, which replaces the repository's. `undefined` when it has none. */
export async function readPinned(env: Environment): Promise<Pinned | undefined> {
  const named = env['SQUAD_TOWER_ALLOW_LIST'];
  const file = named || join(usualFolders().config, 'allow-list.json');
  if (!named && (await isAbsent(file))) return undefined;
  // A relative path would be found in the repository, where anyone who can add a task can write.
  if (!isAbsolute(file)) return allowingNothing(file, 'SQUAD_TOWER_ALLOW_LIST must be an absolute path');
  try {
    const text = await readTextFile(file, limits.dataFileBytes);
    if (text === undefined) {
      return allowingNothing(
        file,
        `there is no such file${named ? '; create it, or correct SQUAD_TOWER_ALLOW_LIST' : ''}`,
      );
    }
    const { value, problems } = parseJson(file, text, pinnedSchema);
    if (value) return { file, patterns: value.command_whitelist_patterns };
    return allowingNothing(file, problems.map(({ message }) => message).join('; '), problems[0]?.line);
  } catch (error) {
    return allowingNothing(file, error instanceof UnreadableFile ? error.reason : messageOf(error));
  }
}
