import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SETTINGS_FILES } from '../../platform/config/file-names.js';
import type { Settings } from '../../platform/config/settings.js';
import { type Copy, defaultBranch, selectBranches } from '../../platform/git/branches.js';
import { type LocalRepository, readLocal } from '../../platform/git/local.js';
import { inventoryOf } from '../../platform/git/inventory.js';
import { commitFiles } from '../../platform/git/objects.js';
import { HEADS } from '../../platform/git/refs.js';
import { DiskCache } from '../../util/disk-cache.js';
import { UsageError } from '../../util/errors.js';
import { type Files, folderFiles } from '../../util/files.js';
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

/** The rules on the base or, while that has no teams, those in the working tree, so that they can be tried first. */
export async function readRules(clone: Clone, cacheFolder: string): Promise<Rules> {
  const { root } = clone;
  const committed = await committedRules(clone, cacheFolder);
  const hasDraft = SETTINGS_FILES.some((file) => existsSync(join(root, file)));
  if (committed && (committed.teams.length > 0 || !hasDraft)) return committed;
  const drafted = await parseRules(folderFiles(root), 'in the working tree');
  return committed && drafted.teams.length === 0 ? committed : drafted;
}

/** Remembered, because loading their parsers would take a third of a hook's time. */
async function committedRules({ git, base }: Clone, cacheFolder: string): Promise<Rules | undefined> {
  if (!base) return undefined;
  const cache = new DiskCache<Rules>({ folder: join(cacheFolder, 'hook-rules'), version: 1 });
  const key = `${version} ${base.sha}`;
  const known = await cache.load(key);
  if (known) return known;
  const rules = await parseRules(commitFiles(git, base.sha), `on ${base.name}`);
  await cache.save(key, rules);
  return rules;
}

async function parseRules(files: Files, where: string): Promise<Rules> {
  const { loadSettings } = await import('../../platform/config/settings.js');
  const { teams, config, problems } = await loadSettings(files);
  refuseErrors(problems, where);
  return { teams, config };
}
