import type { Sources } from '../../platform/forge/sources.js';
import { groupBy } from '../../util/collections.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach, failureOf, mergeAdvice } from '../shared/each.js';
import type { Snapshot } from '../shared/snapshot.js';
import { foldersWith, RECORD_FILE } from './skill-files.js';
import { readRecord } from './skill-record.js';
import { adviseOnSkill, type FollowedSkill } from './skill-update.js';
import { withSource } from './source.js';

async function adviseOnSource(
  name: string,
  skills: readonly FollowedSkill[],
  snapshot: Snapshot,
  sources: Sources,
): Promise<Advice> {
  const advice = await withSource(name, snapshot, sources, (source) =>
    adviseOnEach(
      skills,
      ({ folder }) => `the skill ${folder}`,
      (skill) => adviseOnSkill(skill, source, snapshot, sources),
    ),
  );
  return 'unavailable' in advice ? { hints: [advice.unavailable] } : advice;
}

/** Offers each change to a copied skill's source as one pull request. */
export const skillUpdates: Capability = {
  name: 'skillUpdates',
  gatesChecks: false,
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
      if (name)
        advice.push(await adviseOnSource(name, group, snapshot, sources).catch(failureOf(`skills from ${name}`)));
    }
    return mergeAdvice(advice);
  },
};
