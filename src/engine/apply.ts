import { type Effect } from '../platform/forge/effects.js';
import type { Sources } from '../platform/forge/sources.js';
import { pushLeased } from '../platform/git/push.js';
import { TowerError } from '../util/errors.js';

/** Makes one write, and returns those that follow from it. */
export async function apply(effect: Effect, { forge, git, elsewhere }: Sources): Promise<Effect[]> {
  if (effect.kind === 'push') {
    await effect.confirm?.();
    await pushLeased(git, effect.updates);
    return [];
  }
  if (effect.kind === 'create-pull' && effect.updates.length > 0) await pushLeased(git, effect.updates);
  const repository = 'repository' in effect ? effect.repository : undefined;
  const target = repository ? await elsewhere(repository) : forge;
  if (!target) throw new TowerError(`there are no credentials for ${repository}`);
  return target.writes.make(effect);
}
