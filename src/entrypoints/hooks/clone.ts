import { join } from 'node:path';
import type { Settings } from '../../platform/config/settings.js';
import { type Copy, defaultBranch, selectBranches } from '../../platform/git/branches.js';
import { type LocalRepository, readLocal } from '../../platform/git/local.js';
import { inventoryOf } from '../../platform/git/open-repository.js';
import { HEADS } from '../../platform/git/refs.js';
import { DiskCache } from '../../util/disk-cache.js';
import { UsageError } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';
import { refuseErrors } from '../../util/problem.js';
import { version } from '../../util/version.js';

/** What a hook knows of a clone, all of it read without the network. */
export interface Clone extends LocalRepository {
  root: string;
  branch: string | undefined;
  copies: Copy[];
  /** Absent when the default branch cannot be told, as before the first commit. */
  base: { name: string; sha: string } | undefined;
}

export type Rules = Pick<Settings, 'teams' | 'config'>;

export async function readClone(folder: string): Promise<Clone> {
  const local = await readLocal(folder);
  const inventory = inventoryOf(local);
  const clone = {
    ...local,
    root: local.workingTree ?? folder,
    branch: local.refs.find((ref) => ref.isHead)?.name.slice(HEADS.length),
    copies: inventory.copies,
  };
  try {
    const name = defaultBranch(inventory);
    const copies = inventory.copies.filter((copy) => copy.name === name);
    const { baseSha: sha } = await selectBranches(local.git, { ...inventory, copies }, name, () => {});
    return { ...clone, base: { name, sha } };
  } catch (error) {
    if (error instanceof UsageError) return { ...clone, base: undefined };
    throw error;
  }
}

/**
 * The rules on the base or, while that has no teams, in the working tree. Those of a commit are remembered, because
 * loading their parsers would take a third of a hook's time.
 */
export async function readRules({ git, root, base }: Clone, cacheFolder: string): Promise<Rules> {
  const cache = new DiskCache<Rules>({ folder: join(cacheFolder, 'hook-rules'), version: 1 });
  const key = `${version} ${base?.sha}`;
  const known = base && (await cache.load(key));
  if (known) return known;
  const [{ loadSettings }, { commitFiles }] = await Promise.all([
    import('../../platform/config/settings.js'),
    import('../../platform/git/objects.js'),
  ]);
  const committed = base && (await loadSettings(commitFiles(git, base.sha)));
  refuseErrors(committed?.problems ?? [], `on ${base?.name}`);
  if (committed?.teams.length) {
    await cache.save(key, { teams: committed.teams, config: committed.config });
    return committed;
  }
  const drafted = await loadSettings(folderFiles(root));
  refuseErrors(drafted.problems, 'in the working tree');
  return committed && drafted.teams.length === 0 ? committed : drafted;
}
