import type { Target } from '../../engine/open-forge.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { cloneAhead } from '../../platform/git/mirror.js';
import type { Environment } from '../../util/environment.js';
import { listOf } from '../../util/text/words.js';
import { readEvent } from './event.js';
import { readTarget, readTask } from './inputs.js';
import type { StepResult } from './result.js';

export async function runAction(env: Environment, signal: AbortSignal): Promise<StepResult> {
  const target = readTarget(env);
  const event = await readEvent(env);
  const task = await readTask(env, event);

  // Git clones while Node loads the rest.
  if (event.pushedTo) await cloneAhead({ url: event.pushedTo, token: target.connection.token }, target.cacheFolder);
  const { perform } = await import('./perform.js');

  const unreached = new Set<string>();
  const connectTo: Target['connectTo'] = async (repo) => {
    const connection = await target.connectTo(repo);
    // `watch` asks only to learn whether there is such a token.
    if (!connection && task.command !== 'watch') unreached.add(fullName(repo));
    return connection;
  };
  const result = await perform(task, { ...target, connectTo }, event, signal);
  if (unreached.size === 0 || result.hints.some((hint) => hint.includes('cross-repo-token'))) return result;
  const hint = `A workflow's own token cannot reach ${listOf([...unreached], 5)}: give the input cross-repo-token to file requests and relay answers there.`;
  return { ...result, hints: [...result.hints, hint] };
}
