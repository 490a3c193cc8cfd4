import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ListedFiles } from '../../platform/forge/forge.js';
import { hasCode } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';

/** The files that are examined. */
export interface Source extends ListedFiles {
  place: string;
}

export function folderSource(root: string): Source {
  return {
    ...folderFiles(root),
    place: root,
    namesIn: (folder) =>
      readdir(join(root, folder)).catch((error: unknown) => {
        if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
        throw error;
      }),
  };
}
