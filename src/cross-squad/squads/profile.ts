import { type Decision, newestFirst, parseDecisions, withoutRepeats } from '../../platform/squad/decisions.js';
import { readRoster } from '../../platform/squad/roster.js';
import { readRouting } from '../../platform/squad/routing.js';
import { filesOf, type Place } from '../../platform/squad/squad-files.js';
import { readOptionalSquadFile } from '../../platform/squad/squad-folder.js';
import { stackOf } from '../../platform/squad/stack.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { UnreadableFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import { describeProblem, type Problem, warning } from '../../util/problem.js';
import type { Profile, Squad } from '../types.js';
import { withLayout } from './open-squad.js';
import { indexOf } from './text-index.js';

const CREW_FILES = ['team.md', 'routing.md', 'routing-table.json'];
/** Oldest first. */
const LOGS = ['decisions-archive.md', 'decisions.md'];
const CAST_A_TEAM =
  'run `squad init` there, cast a team, and commit .squad/team.md; if `squad externalize` or `squad link` moved it, read a checkout on that machine';

/** With `about`, only the members, routes and decisions that match, best first. Else decisions are newest first. */
export function readSquad(squad: Squad, home: Home, { about }: { about?: string } = {}): Promise<Profile> {
  return withLayout(squad, home, async (layout) => {
    const log = await readDecisions(layout.places);
    const files = filesOf(layout);
    const team = await readOptionalSquadFile(files, 'team.md');
    const roster = await readRoster(files);
    const routing = await readRouting(files, roster.members);
    const problems = [...layout.problems, ...roster.problems, ...routing.problems, ...log.problems];
    if (!team.found && team.problems.length === 0) {
      if (log.decisions.length === 0) {
        const [cause] = layout.problems;
        const advice = cause ? describeProblem(cause) : `no team.md is in .squad/ or .ai-team/; ${CAST_A_TEAM}`;
        throw new TowerError(`squad "${squad.name}" has no roster: ${advice}`);
      }
      problems.push(warning('.squad/team.md', `this squad has no roster; ${CAST_A_TEAM}`));
    }

    function select<T>(items: T[], textOf: (item: T) => [string, string]): T[] {
      return about === undefined ? items : indexOf(items, textOf)(about);
    }
    const routes = select(routing.routes, ({ topic, examples, owners }) => [topic, [...examples, ...owners].join(' ')]);
    const named = select(roster.members, ({ name, role }) => [name, role]);
    const owners = new Set(routes.flatMap((route) => route.owners));
    const members = [...named, ...roster.members.filter((one) => owners.has(one.name) && !named.includes(one))];
    return {
      name: squad.name,
      members: members.map(({ name, role }) => ({ name, role })),
      routes: routes.map(({ topic, owners }) => ({ topic, owners })),
      stack: stackOf(team.found?.text ?? ''),
      decisions: select(log.decisions, ({ title, date, text }) => [`${date ?? ''} ${title}`, text]),
      problems,
    };
  });
}

/** From every place, since a state branch often has the log while the default branch keeps an old copy. */
export async function readDecisions(places: readonly Place[]): Promise<{ decisions: Decision[]; problems: Problem[] }> {
  const found: Decision[] = [];
  const problems: Problem[] = [];
  for (const { tree, folders, label } of places) {
    const listed = await Promise.all(folders.map((folder) => decisionFiles(tree, folder)));
    await tree.preload([...listed.flat(), ...folders.flatMap((folder) => CREW_FILES.map((name) => folder + name))]);
    for (const paths of listed) {
      let hasLog = false;
      for (const path of paths) {
        try {
          const text = await tree.read(path, limits.markdownBytes);
          if (text === undefined) continue;
          hasLog = true;
          const parsed = parseDecisions(label + path, text);
          problems.push(...parsed.problems);
          for (const decision of parsed.decisions) found.push(decision);
        } catch (error) {
          if (!(error instanceof UnreadableFile)) throw error;
          problems.push(warning(label + path, error.reason));
        }
      }
      // What was left behind in .ai-team/ is out of date.
      if (hasLog) break;
    }
  }
  return { decisions: newestFirst(withoutRepeats(found)), problems };
}

async function decisionFiles(tree: Place['tree'], folder: string): Promise<string[]> {
  const others = await tree.list(`${folder}decisions`);
  return [...LOGS.map((name) => folder + name), ...others.filter((path) => /(?<!\/readme)\.md$/i.test(path))];
}
