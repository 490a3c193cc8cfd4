import { cacheFolder } from '../base/environment.js';
import type { Home } from '../hq/types.js';
import type { CliContext } from './context.js';

export function homeOf({ cwd, env }: CliContext): Home {
  return { cwd, env, cacheFolder: cacheFolder({ cwd, env }) };
}
