import { posix } from 'node:path';
import { foldersWith, SKILL_FILE } from '../../features/subscriptions/skill-files.js';
import { readBlob } from '../../platform/git/objects.js';
import type { Home } from '../../util/environment.js';
import { limits } from '../../util/limits.js';
import { frontMatterOf } from '../../util/text/front-matter.js';
import type { Squad } from '../types.js';
import { withSkillTree } from './skill-tree.js';

export interface ListedSkill {
  name: string;
  path: string;
  description: string | null;
}

function descriptionIn(content: Buffer): string | null {
  return frontMatterOf(new TextDecoder().decode(content)).field('description') ?? null;
}

export function listSkills(squad: Squad, home: Home): Promise<ListedSkill[]> {
  return withSkillTree(squad, home, async ({ git, sha }) => {
    const skills: ListedSkill[] = [];
    for (const [path, entry] of await foldersWith(git, sha, SKILL_FILE)) {
      const description = entry.bytes > limits.dataFileBytes ? null : descriptionIn(await readBlob(git, entry.id));
      skills.push({ name: posix.basename(path), path, description });
    }
    return skills;
  });
}
