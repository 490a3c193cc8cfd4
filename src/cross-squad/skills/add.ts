import { existsSync, lstatSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { accessTo, lookUpRepository } from '../../engine/open-forge.js';
import {
  foldersWith,
  lastChange,
  offeredFiles,
  RECORD_FILE,
  SKILL_FILE,
  SKILL_ROOTS,
  type SkillFiles,
} from '../../features/subscriptions/skill-files.js';
import { recordText, type SkillRecord } from '../../features/subscriptions/skill-record.js';
import { needsConsent, sharesWith } from '../../features/subscriptions/source.js';
import { CONFIG_FILE } from '../../platform/config/schema.js';
import { absentIf } from '../../platform/forge/errors.js';
import type { Git } from '../../platform/git/git.js';
import { readBlob } from '../../platform/git/objects.js';
import { isUrl } from '../../platform/git/remote.js';
import type { Home } from '../../util/environment.js';
import { TowerError, UsageError } from '../../util/errors.js';
import { removeFolder } from '../../util/scratch.js';
import { likelyMeant, listOf, sameName } from '../../util/text/words.js';
import { safeUrl } from '../squads/address.js';
import { homeRoot, ownSquad } from '../squads/resolve.js';
import type { Squad } from '../types.js';
import { hostOf, remoteOf, type SkillTree, withRemoteSkillTree, withSkillTree } from './skill-tree.js';

export interface AddedSkill {
  name: string;
  /** From the root of this repository. */
  folder: string;
  files: string[];
  leftOut: string[];
  source: SkillRecord;
  followed: boolean;
  warnings: string[];
}

/** Throws if the source does not allow the copy. Returns a warning if that cannot be known. */
async function checkConsent(from: string | undefined, home: Home): Promise<string[]> {
  if (!from) return [];
  const unchecked = (why: string): string[] => [
    `${why}, so it was not checked that ${from} may be shared here: if it is private, ask before you commit`,
  ];
  const own = hostOf(await ownSquad(home), home);
  const { token, variables } = accessTo(from, home.env);
  if (!token) return unchecked(`${variables.split(' ')[0]} is not set`);
  const source = await lookUpRepository(home.env, from).catch(absentIf('missing'));
  if (!source) return unchecked('the token cannot see the source');
  if (source.visibility === 'public') return [];
  const isVisible = own !== undefined && accessTo(own, home.env).token;
  const subscriber = isVisible && (await lookUpRepository(home.env, own).catch(absentIf('missing')));
  if (!subscriber) return unchecked('GitHub does not show this repository');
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

async function findSkill({ git, sha, kind }: SkillTree, name: string, squad: Squad): Promise<string> {
  const folders = (await foldersWith(git, sha, SKILL_FILE)).map(([folder]) => folder);
  const typed = name.replaceAll('\\', '/').replace(/\/$/, '');
  const exact = folders.filter((folder) => folder === typed || posix.basename(folder) === typed);
  const matches = exact.length > 0 ? exact : folders.filter((folder) => sameName(posix.basename(folder), typed));
  if (matches.length > 1) throw new UsageError(`"${name}" names several skills: choose ${listOf(matches, 10, 'or')}`);
  if (matches[0]) return matches[0];
  const meant = likelyMeant(
    typed,
    folders.map((folder) => posix.basename(folder)),
  );
  throw new UsageError(
    `squad "${squad.name}" has no ${kind === 'checkout' ? 'committed ' : ''}skill "${name}"${meant ? ` (did you mean "${meant}"?)` : ''}: \`squad-tower skills list\` shows what it has`,
  );
}

/** The same place as in the source, except that Squad's folder has whichever name it has here. */
async function placeFor(path: string, root: string): Promise<string> {
  const name = posix.basename(path);
  for (const place of SKILL_ROOTS.filter((each) => existsSync(join(root, each)))) {
    const taken = (await readdir(join(root, place))).find((other) => sameName(other, name));
    if (taken)
      throw new UsageError(`${place}/${taken} exists already, and nothing was changed: remove or rename it first`);
  }
  const legacy = existsSync(join(root, '.ai-team')) && !existsSync(join(root, '.squad'));
  const folder = path.replace(/^\.(?:squad|ai-team)\//, legacy ? '.ai-team/' : '.squad/');
  for (let above = posix.dirname(folder); above !== '.'; above = posix.dirname(above)) {
    if (lstatSync(join(root, above), { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new UsageError(`${above} is a link, and git would not commit a skill behind it: make it a real folder`);
    }
  }
  return folder;
}

/** Written beside the target and then renamed, so that a failure leaves no half of a skill. */
async function writeSkill(target: string, git: Git, files: SkillFiles, record: SkillRecord): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  const scratch = await mkdtemp(join(dirname(target), '.adding-'));
  try {
    const staged = join(scratch, 'skill');
    for (const [path, entry] of files) {
      await mkdir(dirname(join(staged, path)), { recursive: true });
      const mode = entry.mode === '100755' ? 0o777 : 0o666;
      await writeFile(join(staged, path), await readBlob(git, entry.id), { mode, flag: 'wx' });
    }
    await writeFile(join(staged, RECORD_FILE), recordText(record));
    await rename(staged, target);
  } finally {
    await removeFolder(scratch);
  }
}

async function isUnpushed({ git, kind }: SkillTree, commit: string | null): Promise<boolean> {
  if (kind !== 'checkout' || !commit) return false;
  return (await git.text(['rev-list', '-1', commit, '--not', '--remotes=origin', '--'])) !== '';
}

async function hasUncommitted({ git, kind }: SkillTree, path: string): Promise<boolean> {
  if (kind !== 'checkout') return false;
  return (await git.text(['--no-optional-locks', '--literal-pathspecs', 'status', '--porcelain', '--', path])) !== '';
}

export async function addSkill(squad: Squad, name: string, home: Home): Promise<AddedSkill> {
  const root = homeRoot(home);
  const repository = hostOf(squad, home);
  const warnings = await checkConsent(repository, home);
  return withSkillTree(squad, home, async (skillTree) => {
    const { git, sha, kind } = skillTree;
    const path = await findSkill(skillTree, name, squad);
    const folder = await placeFor(path, root);
    const { files, leftOut } = await offeredFiles(git, sha, path);
    const commit = kind === 'folder' ? null : await lastChange(git, sha, path);
    const url =
      !repository && squad.url && isUrl(squad.url) && !/^file:/i.test(squad.url) ? safeUrl(squad.url) : undefined;
    const source: SkillRecord = { version: 1, repository: repository ?? null, url, path, commit };
    if (await hasUncommitted(skillTree, path))
      warnings.push('the checkout has uncommitted changes to this skill, which were not copied');
    if (repository && (await isUnpushed(skillTree, commit))) {
      warnings.push(
        `this version is not pushed to ${repository}: until it is on the default branch there, updates can only add files`,
      );
    }
    await writeSkill(join(root, folder), git, files, source);
    return {
      name: posix.basename(path),
      folder,
      files: [...files.keys()],
      leftOut,
      source,
      followed: repository !== undefined,
      warnings,
    };
  });
}
