import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../util/environment.js';
import type { Files } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import { DEFAULT_WORKFLOW, type Team } from './team.js';

export const ACTIVE_TEAM_FILE = '.squad-workstream';

export interface ActiveTeam {
  team: Team;
  /** `SQUAD_TEAM`, the activation file, or being the only team. */
  source: 'env' | 'file' | 'config';
  /** False for a name that the team file lacks. As in Squad, it stands for a team with the label `team:NAME`. */
  defined: boolean;
}

/** The SubSquad that this machine works as, found the way Squad finds it, letter case included. */
export async function activeTeam(
  teams: readonly Team[],
  files: Files,
  env: Environment,
): Promise<ActiveTeam | undefined> {
  const fromEnvironment = env['SQUAD_TEAM']?.trim();
  if (fromEnvironment) return resolve(teams, fromEnvironment, 'env');
  const fromFile = (await files.read(ACTIVE_TEAM_FILE, limits.dataFileBytes))?.trim();
  if (fromFile) return resolve(teams, fromFile, 'file');
  const [only] = teams;
  return only && teams.length === 1 ? { team: only, source: 'config', defined: true } : undefined;
}

export async function activate(root: string, team: Team): Promise<void> {
  const path = join(root, ACTIVE_TEAM_FILE);
  // Replaced rather than written to, since a clone may bring a symbolic link of this name.
  await rm(path, { force: true });
  await writeFile(path, `${team.name}\n`);
}

function resolve(teams: readonly Team[], name: string, source: ActiveTeam['source']): ActiveTeam {
  const team = teams.find((candidate) => candidate.name === name);
  if (team) return { team, source, defined: true };
  return { team: { name, label: `team:${name}`, folders: [], workflow: DEFAULT_WORKFLOW }, source, defined: false };
}
