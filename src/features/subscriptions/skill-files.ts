import { posix } from 'node:path';
import type { Git } from '../../platform/git/git.js';
import { isPlainFile, listTree, type TreeEntry } from '../../platform/git/objects.js';
import { TowerError } from '../../util/errors.js';
import { MEGABYTE } from '../../util/limits.js';

export const SKILL_ROOTS: readonly string[] = ['.squad/skills', '.ai-team/skills', '.copilot/skills', '.github/skills'];
export const SKILL_FILE = 'SKILL.md';
export const RECORD_FILE = '.squad-tower-source.json';

const MOST_FILES = 1000;
const MOST_BYTES = 20 * MEGABYTE;

/** Names that climb out of a folder, are git's own, or mean something else on Windows or macOS. */
const UNSAFE_NAME =
  /^$|^\.git$|^git~\d+$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|[. ]$|[\\:<>"|?*\p{Cc}\p{Cf}\ufffd]/iu;

export type Entry = Pick<TreeEntry, 'mode' | 'id' | 'bytes'>;

/** By the path inside the skill's folder. */
export type SkillFiles = Map<string, Entry>;

export function isSafePath(path: string): boolean {
  return !path.split('/').some((name) => UNSAFE_NAME.test(name));
}

export function isSkillFolder(path: string): boolean {
  return SKILL_ROOTS.includes(posix.dirname(path)) && isSafePath(path);
}

export function hasSkillFile(files: SkillFiles): boolean {
  return [...files.keys()].some((path) => path.toLowerCase() === SKILL_FILE.toLowerCase());
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export function sameFiles(a: SkillFiles, b: SkillFiles): boolean {
  return a.size === b.size && [...a].every(([path, entry]) => sameEntry(entry, b.get(path)));
}

/** Whether some file system could not hold both: one is the other's folder, or they differ only in case. */
export function clash(a: string, b: string): boolean {
  const [first, second] = [`${a.toLowerCase()}/`, `${b.toLowerCase()}/`];
  return first.startsWith(second) || second.startsWith(first);
}

async function entriesUnder(git: Git, commit: string, folders: readonly string[]): Promise<[string, Entry][]> {
  const paths = folders.map((folder) => `${folder}/`);
  return (await listTree(git, commit, paths, ['-r', '-l'])).map((entry) => [entry.path, entry]);
}

/** The skill folders that hold this file at their top, in the order of `SKILL_ROOTS`. */
export async function foldersWith(git: Git, commit: string, file: string): Promise<[string, Entry][]> {
  const found = (await entriesUnder(git, commit, SKILL_ROOTS))
    .filter(([path, entry]) => isPlainFile(entry) && posix.basename(path).toLowerCase() === file.toLowerCase())
    .map(([path, entry]): [string, Entry] => [posix.dirname(path), entry])
    .filter(([folder]) => isSkillFolder(folder));
  return SKILL_ROOTS.flatMap((root) => found.filter(([folder]) => posix.dirname(folder) === root));
}

/** Everything in the folder, links and the record too. */
export async function filesIn(git: Git, commit: string, folder: string): Promise<SkillFiles> {
  const entries = await entriesUnder(git, commit, [folder]);
  return new Map(entries.map(([path, entry]) => [path.slice(folder.length + 1), entry]));
}

/** What may be copied from a source's skill, and the paths that may not. The source's own record is neither. */
export async function offeredFiles(
  git: Git,
  commit: string,
  folder: string,
): Promise<{ files: SkillFiles; leftOut: string[] }> {
  const all = [...(await filesIn(git, commit, folder))].filter(([path]) => !clash(path, RECORD_FILE));
  if (all.length > MOST_FILES || all.reduce((sum, [, { bytes }]) => sum + bytes, 0) > MOST_BYTES) {
    throw new TowerError(
      `${folder} is past the limit of ${MOST_FILES} files or ${MOST_BYTES / MEGABYTE} MB for a skill`,
    );
  }
  const files: SkillFiles = new Map();
  const leftOut: string[] = [];
  for (const [path, entry] of all) {
    const safe = isPlainFile(entry) && isSafePath(path);
    if (safe && ![...files.keys()].some((other) => clash(path, other))) files.set(path, entry);
    else leftOut.push(path);
  }
  return { files, leftOut };
}

/** The commit that last changed the folder on this line of history. Work elsewhere in the source does not move it. */
export function lastChange(git: Git, tip: string, folder: string): Promise<string> {
  return git.text(['--literal-pathspecs', 'rev-list', '-1', '--first-parent', tip, '--', folder]);
}
