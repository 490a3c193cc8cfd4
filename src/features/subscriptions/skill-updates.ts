import { groupBy } from '../../util/collections.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach, failureOf, mergeAdvice } from '../shared/each.js';
import { foldersWith, RECORD_FILE } from './skill-files.js';
import { readRecord } from './skill-record.js';
import { adviseOnSkill, type FollowedSkill } from './skill-update.js';
import { type Source, withSource } from './source.js';

/** Offers each change to a copied skill's source as one pull request. */
export const skillUpdates: Capability = {
  name: 'skillUpdates',
  phase: 'upkeep',
  async advise(snapshot, sources) {
    if (!sources.thorough) return {};
    const advice: Advice[] = [];
    const skills: FollowedSkill[] = [];
    for (const [folder] of await foldersWith(sources.git, snapshot.baseSha, RECORD_FILE)) {
      try {
        const record = await readRecord(sources.git, snapshot.baseSha, folder);
        if (record) skills.push({ folder, record });
      } catch (error) {
        advice.push(failureOf(`the skill ${folder}`)(error));
      }
    }
    for (const [name, group] of groupBy(skills, ({ record }) => record.repository?.toLowerCase() ?? '')) {
      if (!name) continue;
      const adviseOnAll = (source: Source): Promise<Advice> =>
        adviseOnEach(
          group,
          ({ folder }) => `the skill ${folder}`,
          (skill) => adviseOnSkill(skill, source, snapshot, sources),
        );
      advice.push(await withSource(name, snapshot, sources, adviseOnAll).catch(failureOf(`skills from ${name}`)));
    }
    return mergeAdvice(advice);
  },
};
