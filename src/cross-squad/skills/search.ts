import type { Home } from '../../util/environment.js';
import type { Problem } from '../../util/problem.js';
import { visitSquads } from '../squads/every-squad.js';
import { withCloneUrl } from '../squads/resolve.js';
import { indexOf } from '../squads/text-index.js';
import { knownCatalogues } from './catalogues.js';
import { type ListedSkill, readSkills } from './list.js';
import { type RemotePlugin, remotePlugins } from './marketplace.js';
import { withSkillTree } from './skill-tree.js';

export interface SkillSearch {
  /** The best first. `squad` names a squad or a catalogue. */
  skills: (ListedSkill & { squad: string })[];
  plugins: (RemotePlugin & { squad: string })[];
  searched: string[];
  unread: { squad: string; reason: string }[];
  problems: Problem[];
}

export async function searchSkills(
  words: string,
  home: Home,
  onProgress?: (step: string) => void,
): Promise<SkillSearch> {
  const known = await knownCatalogues(home);
  const { visited, failed, problems } = await visitSquads(
    home,
    async (source) =>
      withSkillTree(await withCloneUrl(source, home), home, async (tree) => ({
        skills: await readSkills(tree, source),
        ...(await remotePlugins(tree)),
      })),
    { also: known.catalogues, onProgress },
  );
  const skills = visited.flatMap(({ squad, value }) => value.skills.map((each) => ({ squad: squad.name, ...each })));
  const plugins = visited.flatMap(({ squad, value }) => value.plugins.map((each) => ({ squad: squad.name, ...each })));
  const findSkills = indexOf(skills, ({ skill, body }) => [skill.name, skill.description ?? body]);
  const theirProblems = visited.flatMap(({ squad, value }) =>
    value.problems.map((problem) => ({ ...problem, file: `${squad.name}: ${problem.file}` })),
  );
  return {
    skills: findSkills(words).map(({ squad, skill }) => ({ squad, ...skill })),
    plugins: indexOf(plugins, ({ name, description }) => [name, description ?? ''])(words),
    searched: visited.map(({ squad }) => squad.name),
    unread: failed.map(({ squad, reason }) => ({ squad: squad.name, reason })),
    problems: [...known.problems, ...problems, ...theirProblems],
  };
}
