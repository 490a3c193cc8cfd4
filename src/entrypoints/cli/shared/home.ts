import { cacheFolder, type Home } from '../../../util/environment.js';
import type { CliContext } from './context.js';

export function homeOf({ cwd, env }: CliContext): Home {
  return { cwd, env, cacheFolder: cacheFolder({ cwd, env }) };
}
