import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { accessTo, usualCloneUrl } from '../../engine/open-forge.js';
import { SKILL_ROOTS } from '../../features/subscriptions/skill-files.js';
import type { Repository } from '../../platform/forge/model.js';
import type { Git } from '../../platform/git/git.js';
import { readLocal } from '../../platform/git/local.js';
import { type Remote, withMirror } from '../../platform/git/mirror.js';
import { resolveCommit } from '../../platform/git/objects.js';
import { HEADS } from '../../platform/git/refs.js';
import { withScratchRepository } from '../../platform/git/scratch-repository.js';
import type { Home } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { remoteAt, repositoryAt } from '../squads/address.js';
import { checkoutOf, describeMissing } from '../squads/open-squad.js';
import type { Squad } from '../types.js';

/** A squad, or a repository that is listed as a catalogue. */
export interface SkillSource extends Squad {
  isCatalogue?: boolean;
}

/** Where a squad's skills are read. */
export interface SkillTree {
  git: Git;
  /** A commit, or for a `folder` a tree. */
  sha: string;
  kind: 'remote' | 'checkout' | 'folder';
}

/** Where its files are hosted. `squad.repository` alone may be only the contact that a manifest names. */
export function hostOf({ url, path, repository }: Squad, { env }: Home): string | undefined {
  if (url !== undefined) return repositoryAt(url, env);
  return path === undefined ? repository : undefined;
}

async function commitNamed(git: Git, ref: string, squad: string): Promise<string> {
  const sha = await resolveCommit(git, ref);
  if (!sha) throw new UsageError(`squad "${squad}" has no commit at ${ref}: skills are read from its commits`);
  return sha;
}

/** `ref` defaults to the remote's default branch. */
export function withRemoteSkillTree<T>(
  remote: Remote,
  { name, ref }: Pick<Squad, 'name' | 'ref'>,
  home: Home,
  use: (skillTree: SkillTree) => Promise<T>,
): Promise<T> {
  return withMirror(remote, home.cacheFolder, async (mirror) => {
    const branch = ref ?? (await mirror.defaultBranch()) ?? 'HEAD';
    // A marketplace is often pinned to a tag, which a mirror does not have by itself.
    if (ref && !(await resolveCommit(mirror.git, HEADS + ref))) await mirror.fetch(['+refs/tags/*:refs/tags/*']);
    return use({ git: mirror.git, sha: await commitNamed(mirror.git, branch, name), kind: 'remote' });
  });
}

/** Git takes stock of a plain folder too, so that links and file modes are judged in one way. */
function withFolderSkillTree<T>(
  folder: string,
  places: readonly string[],
  use: (skillTree: SkillTree) => Promise<T>,
): Promise<T> {
  return withScratchRepository({}, async (scratch) => {
    const git = scratch.isolated();
    const roots = places.filter((root) => existsSync(join(folder, root)));
    if (roots.length > 0) await git.run(['-C', folder, '--work-tree=.', 'add', '--force', '--', ...roots]);
    return use({ git, sha: await git.text(['write-tree']), kind: 'folder' });
  });
}

/** From the checkout if there is one, else from the remote. */
export async function withSkillTree<T>(
  squad: SkillSource,
  home: Home,
  use: (skillTree: SkillTree) => Promise<T>,
): Promise<T> {
  const folder = checkoutOf(squad, home);
  if (folder && !existsSync(join(folder, '.git')))
    return withFolderSkillTree(folder, squad.isCatalogue ? ['.'] : SKILL_ROOTS, use);
  if (folder) {
    const { git } = await readLocal(folder);
    return use({ git, sha: await commitNamed(git, 'HEAD', squad.name), kind: 'checkout' });
  }
  const url = squad.url ?? (squad.repository && usualCloneUrl(squad.repository, home.env));
  if (!url) throw new UsageError(describeMissing(squad));
  return withRemoteSkillTree(remoteAt(url, home.env), squad, home, use);
}

export function remoteOf({ cloneUrl, fullName }: Repository, { env }: Home): Remote {
  return { url: cloneUrl, token: accessTo(fullName, env).token };
}
