import { assertSize, decodeText } from '../../util/files.js';
import type { Forge } from '../forge/forge.js';
import type { RepoClient } from './client.js';
import { absentOn } from './errors.js';

export function filesOf({ octokit, name }: RepoClient): Forge['files'] {
  // An empty repository answers 404 too.
  async function content(path: string) {
    return (await octokit.repos.getContent({ ...name, path }).catch(absentOn(404)))?.data;
  }
  async function entries(folder: string) {
    const found = await content(folder);
    return Array.isArray(found) ? found : [];
  }
  return {
    async read(path, maxBytes) {
      const file = await content(path);
      if (!file || Array.isArray(file) || file.type !== 'file') return undefined;
      assertSize(path, file.size, maxBytes);
      if (file.encoding !== 'base64') throw new Error(`${path} is too large to read through GitHub's API`);
      return decodeText(path, Buffer.from(file.content, 'base64'));
    },
    namesIn: async (folder) => (await entries(folder)).map((entry) => entry.name),
    foldersIn: async (folder) => (await entries(folder)).flatMap((entry) => (entry.type === 'dir' ? entry.name : [])),
  };
}
