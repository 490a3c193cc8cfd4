import { accessTo, lookUpRepository } from '../../engine/open-forge.js';
import { needsConsent, sharesWith } from '../../features/subscriptions/source.js';
import { CONFIG_FILE } from '../../platform/config/schema.js';
import { absentIf } from '../../platform/forge/errors.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { remoteOf, withRemoteSkillTree } from './skill-tree.js';

/** Throws if the source does not allow the copy. Returns a warning if that cannot be known. */
export async function checkConsent(from: string | undefined, into: string | undefined, home: Home): Promise<string[]> {
  if (!from) return [];
  const unchecked = (why: string): string[] => [
    `${why}, so it was not checked that ${from} may be shared: if it is private, ask its owners first`,
  ];
  const { token, service, variables } = accessTo(from, home.env);
  if (!token) return unchecked(`${variables.split(' ')[0]} is not set`);
  const source = await lookUpRepository(home.env, from).catch(absentIf('missing'));
  if (!source) return unchecked('the token cannot see the source');
  if (source.visibility === 'public') return [];
  const isVisible = into !== undefined && accessTo(into, home.env).token;
  const subscriber = isVisible && (await lookUpRepository(home.env, into).catch(absentIf('missing')));
  if (!subscriber) return unchecked(`${service} does not show the repository that gets the copy`);
  if (!needsConsent(source, subscriber)) return [];
  // Consent is what the default branch says, and never what a checkout does.
  const named = { name: from, ref: source.defaultBranch };
  if (
    await withRemoteSkillTree(remoteOf(source, home), named, home, (skillTree) =>
      sharesWith(skillTree, subscriber.fullName),
    )
  )
    return [];
  throw new TowerError(
    `${from} is not public, so nothing was copied: its own ${CONFIG_FILE} must be valid and list ${subscriber.fullName} under subscriptions.shareWith`,
  );
}
