import { posix } from 'node:path';
import type { ListedFiles } from '../platform/forge/forge.js';
import { SQUAD_FOLDERS } from '../platform/squad/squad-folder.js';
import { createOnce } from '../util/once.js';
import { SETTINGS_FILES } from '../platform/config/file-names.js';

/**
 * Whether the default branch has Squad's files or our configuration. It lists folders from the top, because a listing
 * can be asked for again at no cost in quota, and a missing file cannot.
 */
export async function usesSquad(files: ListedFiles): Promise<boolean> {
  const once = createOnce();
  async function exists(path: string): Promise<boolean> {
    const { dir, base } = posix.parse(path);
    if (dir && !(await exists(dir))) return false;
    return (await once(dir, () => files.namesIn(dir))).includes(base);
  }
  for (const path of [...SQUAD_FOLDERS, ...SETTINGS_FILES]) if (await exists(path)) return true;
  return false;
}
