import { posix } from 'node:path';
import { type Entry, foldersWith, isSafePath, SKILL_FILE } from '../../features/subscriptions/skill-files.js';
import { isPlainFile, listTree, readBlobs } from '../../platform/git/objects.js';
import { SQUAD_FOLDERS } from '../../platform/squad/squad-folder.js';
import type { Home } from '../../util/environment.js';
import { limits } from '../../util/limits.js';
import { frontMatterOf } from '../../util/text/front-matter.js';
import { MARKETPLACE_FILE } from './marketplace.js';
import { type SkillSource, type SkillTree, withSkillTree } from './skill-tree.js';

export interface ListedSkill {
  name: string;
  path: string;
  description: string | null;
}

/** A repository that is no squad can only have been named for the skills that it collects. */
export async function isCatalogue({ git, sha, kind }: SkillTree, source: SkillSource): Promise<boolean> {
  if (source.isCatalogue || kind === 'folder') return source.isCatalogue ?? false;
  const marks = await listTree(git, sha, [...SQUAD_FOLDERS, MARKETPLACE_FILE], []);
  return marks.length === 0 || marks.some(({ path }) => path === MARKETPLACE_FILE);
}

/** A squad's skills are in the usual folders, where its templates and fixtures are not. A catalogue's are anywhere. */
export async function skillFolders(tree: SkillTree, source: SkillSource): Promise<Map<string, Entry>> {
  const folders = new Map(await foldersWith(tree.git, tree.sha, SKILL_FILE));
  if (!(await isCatalogue(tree, source))) return folders;
  for (const entry of await listTree(tree.git, tree.sha, [], ['-r', '-l'])) {
    const { dir, base } = posix.parse(entry.path);
    const isSkill = base.toLowerCase() === SKILL_FILE.toLowerCase() && isPlainFile(entry) && isSafePath(dir);
    if (isSkill && !dir.split('/').includes('node_modules')) folders.set(dir, entry);
  }
  return folders;
}

export async function readSkills(
  tree: SkillTree,
  source: SkillSource,
): Promise<{ skill: ListedSkill; body: string }[]> {
  const folders = [...(await skillFolders(tree, source))];
  const ids = folders.filter(([, { bytes }]) => bytes <= limits.dataFileBytes).map(([, { id }]) => id);
  const contents = new Map((await readBlobs(tree.git, ids)).map((content, index) => [ids[index], content]));
  return folders.map(([path, { id }]) => {
    const { field, body } = frontMatterOf(new TextDecoder().decode(contents.get(id)));
    return { skill: { name: posix.basename(path), path, description: field('description') ?? null }, body };
  });
}

export function listSkills(source: SkillSource, home: Home): Promise<ListedSkill[]> {
  return withSkillTree(source, home, async (tree) => (await readSkills(tree, source)).map(({ skill }) => skill));
}
