import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../../util/errors.js';
import { assertSize, decodeText, type Files, folderFiles } from '../../util/files.js';
import { absentOn } from '../../platform/github/errors.js';
import type { RepoReader } from '../../platform/github/reader.js';

/** The files that are examined. */
export interface Source extends Files {
  place: string;
  namesIn(folder: string): Promise<string[]>;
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

/** The default branch, read through the API so that nothing is cloned. */
export function hostedSource(github: RepoReader): Source {
  async function content(path: string) {
    return (await github.octokit.repos.getContent({ ...github.name, path }).catch(absentOn(404)))?.data;
  }
  return {
    place: 'the default branch',
    async read(path, maxBytes) {
      const file = await content(path);
      if (!file || Array.isArray(file) || file.type !== 'file') return undefined;
      assertSize(path, file.size, maxBytes);
      if (file.encoding !== 'base64') throw new Error(`${path} is too large to read through GitHub's API`);
      return decodeText(path, Buffer.from(file.content, 'base64'));
    },
    async namesIn(folder) {
      const entries = await content(folder);
      return Array.isArray(entries) ? entries.map(({ name }) => name) : [];
    },
  };
}
