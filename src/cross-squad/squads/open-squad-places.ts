import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../platform/data-files/data-file.js';
import { isBare, type LocalRepository, readLocal } from '../../platform/git/local.js';
import { HEADS, REMOTES } from '../../platform/git/refs.js';
import { commitTree, type Tree } from '../../platform/git/sparse.js';
import { readOptionalSquadFile, SQUAD_FOLDERS } from '../../platform/squad/squad-folder.js';
import { entriesIn, folderFiles } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import type { Problem } from '../../util/problem.js';
import { warning } from '../../util/problem.js';

export const STATE_BRANCH = 'squad-state';

/** Somewhere that a squad keeps its files. */
export interface Place {
  tree: Tree;
  /** The folders that may hold team.md, best first. Each is empty or ends with a slash. */
  folders: string[];
  /** Goes before a path in messages. */
  label: string;
}

export interface Layout {
  /** The repository's own files. */
  root: Tree;
  /** Best first. */
  places: Place[];
  problems: Problem[];
}

const USUAL = SQUAD_FOLDERS.map((folder) => `${folder}/`);
/** A state branch or a `teamRoot` may be the squad's folder itself. */
const USUAL_OR_TOP = [...USUAL, ''];

const configSchema = z.looseObject({
  teamRoot: z.string().nullish(),
  stateBackend: z.string().nullish(),
  stateLocation: z.string().nullish(),
});

/** For a squad that is read from commits. Its `teamRoot` can only lead to a folder of the same commit. */
export function layoutOfCommits(root: Tree, state: Tree | undefined): Promise<Layout> {
  return layoutOf(root, state, async (teamRoot) => {
    const inside = posix.normalize(`${teamRoot}/`);
    if (/^(?:\.\.\/|\/|~|[a-z]:)/i.test(inside)) {
      return 'is outside the repository; read the repository that it names, or a checkout that has both';
    }
    const place = { tree: root, folders: USUAL_OR_TOP.map((folder) => inside + folder), label: '' };
    return (await root.list(inside)).length > 0 ? [place] : 'is not in the repository; commit it, or correct the path';
  });
}

/** For a working tree, a plain folder or a bare repository. */
export async function layoutOfFolder(path: string, ref?: string, seen: readonly string[] = []): Promise<Layout> {
  const folder = await realpath(SQUAD_FOLDERS.includes(basename(path)) ? dirname(path) : path);
  const isRepository = existsSync(join(folder, '.git')) || isBare(folder);
  const local = isRepository ? await readLocal(folder) : undefined;
  const state = local && (await branchTree(local, STATE_BRANCH));
  if (local && !local.workingTree) {
    const head = ref ? await branchTree(local, ref) : await headTree(local);
    return layoutOfCommits(head ?? NO_FILES, state);
  }

  const visited = [...seen, folder];
  const layout = await layoutOf(folderTree(folder), state, async (teamRoot) => {
    const target = resolve(folder, teamRoot);
    if (!existsSync(target)) return 'is not on this machine; clone the team there, or run `squad link` again';
    if (visited.includes(await realpath(target))) return [];
    const top = { tree: folderTree(target), folders: USUAL_OR_TOP, label: `${teamRoot.replace(/\/$/, '')}/` };
    const { places } = await layoutOfFolder(target, undefined, visited);
    return [top, ...places.map((place) => ({ ...place, label: top.label + place.label }))];
  });
  const main = local && basename(local.gitFolder) === '.git' ? dirname(local.gitFolder) : folder;
  if (visited.includes(main) || (await readOptionalSquadFile(layout.root, 'team.md')).found) return layout;
  const { places, problems } = await layoutOfFolder(main, undefined, visited);
  return { root: layout.root, places: [...layout.places, ...places], problems: [...layout.problems, ...problems] };
}

/** `follow` gives the places that a `teamRoot` leads to, or why it leads nowhere. */
async function layoutOf(
  root: Tree,
  state: Tree | undefined,
  follow: (teamRoot: string) => Promise<Place[] | string>,
): Promise<Layout> {
  const { found, problems } = await readOptionalSquadFile(root, 'config.json');
  const file = found?.file ?? '';
  const parsed = found && parseJson(file, found.text.slice(0, limits.dataFileBytes), configSchema);
  problems.push(...(parsed?.problems ?? []).map(({ message, line }) => warning(file, message, line)));
  const config = parsed?.value ?? {};

  const teamRoot = config.teamRoot?.trim().replaceAll('\\', '/');
  const moved = teamRoot && posix.normalize(`${teamRoot}/`) !== './' ? await follow(teamRoot) : [];
  if (typeof moved === 'string') problems.push(warning(file, `teamRoot "${teamRoot}" ${moved}`));
  if (config.stateLocation === 'external' || config.stateBackend === 'external') {
    problems.push(warning(file, "the squad's state is kept outside the repository; run `squad internalize` there"));
  }
  const stateFirst = config.stateBackend === 'orphan' || config.stateBackend === 'two-layer';
  if (stateFirst && !state) {
    problems.push(warning(file, `decisions are kept on the branch ${STATE_BRANCH}, which is absent; push or fetch it`));
  }

  const own = [{ tree: root, folders: USUAL, label: '' }];
  const branch = state ? [{ tree: state, folders: USUAL_OR_TOP, label: `${STATE_BRANCH}:` }] : [];
  const here = stateFirst ? [...branch, ...own] : [...own, ...branch];
  return { root, places: [...(typeof moved === 'string' ? [] : moved), ...here], problems };
}

export const NO_FILES: Tree = { read: async () => undefined, list: async () => [], preload: async () => {} };

async function headTree({ git, refs }: LocalRepository): Promise<Tree | undefined> {
  // `git init --bare` may leave HEAD on a branch that nobody ever pushed.
  const head = refs.find((ref) => ref.isHead) ?? refs.find((ref) => /^refs\/heads\/(?:main|master)$/.test(ref.name));
  return head && commitTree(git, head.sha);
}

/** The newest of the local branch and those that track it. */
async function branchTree({ git, refs, remotes }: LocalRepository, branch: string): Promise<Tree | undefined> {
  const names = [HEADS + branch, ...[...remotes, 'origin'].map((remote) => `${REMOTES}${remote}/${branch}`)];
  const [newest] = refs
    .filter(({ name }) => names.includes(name))
    .sort((a, b) => b.committedAt.getTime() - a.committedAt.getTime());
  return newest && commitTree(git, newest.sha);
}

function folderTree(root: string): Tree {
  async function list(folder: string): Promise<string[]> {
    const entries = await entriesIn(join(root, folder));
    const found = entries.map(async (entry) => {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory()) return list(path);
      return entry.isFile() ? [path] : [];
    });
    return (await Promise.all(found)).flat().sort();
  }
  return { ...folderFiles(root), list, preload: async () => {} };
}
