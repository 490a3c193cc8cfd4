import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ListedFiles } from '../../platform/forge/forge.js';
import { layoutOfFolder, squadAround } from '../../platform/squad/places.js';
import type { Layout } from '../../platform/squad/squad-files.js';
import type { Home } from '../../util/environment.js';
import { hasCode } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';

/** The files that are examined. */
export interface Source extends ListedFiles {
  place: string;
  /** Where the squad's own files are, if they can be followed from here. */
  layout?(): Promise<Layout>;
}

export function folderSource(root: string, { cwd, env }: Home): Source {
  return {
    ...folderFiles(root),
    place: root,
    layout: () => layoutOfFolder(squadAround(cwd, root), env),
    namesIn: (folder) =>
      readdir(join(root, folder)).catch((error: unknown) => {
        if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
        throw error;
      }),
  };
}
