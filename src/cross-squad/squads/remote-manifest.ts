import pTimeout from 'p-timeout';
import { type Manifest, readManifest } from '../../platform/squad/manifest.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import type { Problem } from '../../util/problem.js';
import type { Squad } from '../types.js';
import { withSquadFiles } from './open-squad.js';

export const REACH_TIMEOUT_MS = 15_000;

/** For a squad with no checkout here. `failure` says why the remote could not be read. */
export async function remoteManifest(
  squad: Squad,
  home: Home,
  milliseconds = REACH_TIMEOUT_MS,
): Promise<{ manifest?: Manifest; problems: Problem[]; failure?: string }> {
  const { path, url } = squad;
  if (path !== undefined || url === undefined) return { problems: [] };
  try {
    const message = new TowerError(`no answer in ${milliseconds / 1000} seconds: check the address and the network`);
    const { manifest, problems } = await pTimeout(withSquadFiles(squad, home, readManifest), { milliseconds, message });
    return { manifest, problems: problems.map((problem) => ({ ...problem, file: `${url} ${problem.file}` })) };
  } catch (error) {
    if (!(error instanceof TowerError)) throw error;
    return { problems: [], failure: error.message };
  }
}
