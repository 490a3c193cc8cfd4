import { resolve } from 'node:path';
import envPaths, { type Paths } from 'env-paths';

export type Environment = Readonly<Record<string, string | undefined>>;

interface Place {
  cwd: string;
  env: Environment;
}

/** Where a command runs: its folder, its environment and its cache. */
export interface Home extends Place {
  cacheFolder: string;
}

/** Everything in this folder may be deleted at any time. */
export function cacheFolder({ cwd, env }: Place): string {
  return resolve(cwd, env['SQUAD_TOWER_CACHE'] || usualFolders().cache);
}

/** For what cannot be fetched or computed again. */
export function stateFolder({ cwd, env }: Place): string {
  return resolve(cwd, env['SQUAD_TOWER_STATE'] || usualFolders().data);
}

/** Where this system keeps a program's cache, data and settings. */
export function usualFolders(): Paths {
  return envPaths('squad-tower', { suffix: '' });
}

export function githubToken(env: Environment): string | undefined {
  return env['GITHUB_TOKEN'] || env['GH_TOKEN'] || undefined;
}
