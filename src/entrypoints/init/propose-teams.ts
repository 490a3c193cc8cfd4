import { groupBy, unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { DEFAULT_WORKFLOW, type Team } from '../../platform/squad/team.js';
import { slugOf } from '../../util/text/words.js';
import { codeownersLanes } from './codeowners.js';
import { devContainerLanes } from './dev-containers.js';
import type { ProposedLane, Survey } from './proposal.js';
import { workspaceLanes } from './workspaces.js';

/** In the order that they are tried: what names real teams comes before what only suggests them. */
const ORIGINS = [
  { origin: 'devcontainers', words: 'dev containers that set SQUAD_TEAM', lanesIn: devContainerLanes },
  { origin: 'codeowners', words: 'CODEOWNERS', lanesIn: gitHubTeamLanes },
  { origin: 'workspaces', words: 'workspaces', lanesIn: workspaceLanes },
  { origin: 'codeowners', words: 'CODEOWNERS', lanesIn: codeownersLanes },
  { origin: 'folders', words: 'top-level folders', lanesIn: topLevelLanes },
] as const;

export type TeamOrigin = (typeof ORIGINS)[number]['origin'];

export interface ProposedTeams {
  teams: Team[];
  /** Where they came from, in words. */
  basis: string;
}

/** GitHub's labels hold 50 characters, `team:` included. */
const LONGEST_NAME = 45;

export async function proposeTeams(survey: Survey, only?: TeamOrigin): Promise<ProposedTeams | undefined> {
  const tried = ORIGINS.filter(({ origin }) => !only || only === origin);
  for (const { words, lanesIn } of tried) {
    const lanes = await lanesIn(survey);
    if (lanes.length > 0) return { teams: teamsOf(lanes), basis: words };
  }
  if (only) throw new UsageError(`found no teams in ${tried[0]?.words}; run init without --from`);
  return undefined;
}

function gitHubTeamLanes(survey: Survey): Promise<ProposedLane[]> {
  return codeownersLanes(survey, { needsGroups: true });
}

function topLevelLanes({ paths }: Survey): Promise<ProposedLane[]> {
  const folders = unique(paths.flatMap((path) => /^[^./][^/]*(?=\/)/.exec(path)?.[0] ?? []));
  return Promise.resolve(folders.map((folder) => ({ name: folder, folders: [folder] })));
}

function teamsOf(lanes: readonly ProposedLane[]): Team[] {
  const byName = groupBy(lanes, ({ name, exact }) => (exact ? name : (slugOf(name) || name).slice(-LONGEST_NAME)));
  return Array.from(byName, ([name, namesakes]) => ({
    name,
    label: `team:${name}`,
    folders: namesakes.flatMap((lane) => lane.folders),
    workflow: DEFAULT_WORKFLOW,
  }));
}
