import { executeOrThrow } from '../../engine/execute.js';
import { accessTo, forgeNamed } from '../../engine/open-forge.js';
import { awaitEffects } from '../../features/requests/awaited-pull.js';
import { parseReference } from '../../platform/forge/references.js';
import { isMorePublic } from '../../platform/forge/visibility.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { sourcesFor } from '../transports/issue-follow.js';

/** Has the issue that a task came from wait for its pull request. The sender does this, with its own token. */
export async function holdOrigin(origin: string, pullRequest: string, home: Home): Promise<void> {
  const [from, pull] = [parseReference(origin, ''), parseReference(pullRequest, '')];
  if (!from || !pull?.repository) throw new TowerError('the answer names no pull request on GitHub');
  const { token, variables } = accessTo(from.repository, home.env);
  if (!token) throw new TowerError(`set ${variables}`);
  const forge = await forgeNamed(home.env, from.repository);
  const theirs = await forgeNamed(home.env, pull.repository);
  if (isMorePublic(await forge.repository(), await theirs.repository())) {
    throw new TowerError(`it is more public than ${pull.repository}`);
  }
  const issue = await forge.issues.get(from.number);
  if (!issue) throw new TowerError('it does not exist, or this token may not read it');
  for (const effect of await awaitEffects(forge, issue, pull)) await executeOrThrow(effect, sourcesFor(forge, home));
}
