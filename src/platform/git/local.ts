import { existsSync } from 'node:fs';
import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { addTo } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { withScratchFolder } from '../../util/scratch.js';
import { Git, GitError } from './git.js';
import { originFirst, type Ref, readRefs } from './refs.js';
import { readSettings } from './settings.js';

/** A repository on this machine, which we only read. */
export interface LocalRepository {
  git: Git;
  /** The top of the working tree, if the folder is in one. */
  workingTree: string | undefined;
  gitFolder: string;
  objectFormat: string;
  bare: boolean;
  shallow: boolean;
  partial: boolean;
  refs: Ref[];
  /** `origin` first. */
  remotes: string[];
  /** By lower-case section and key, as `git config` prints them. */
  settings: ReadonlyMap<string, string[]>;
}

const FACTS = [
  '--is-bare-repository',
  '--is-shallow-repository',
  '--is-inside-work-tree',
  '--show-object-format',
  '--path-format=absolute',
  '--git-common-dir',
];
const SETTINGS = String.raw`^(remote\..*\.(url|fetch|promisor)|extensions\.partialclone|init\.defaultbranch)$`;

export async function readLocal(folder: string): Promise<LocalRepository> {
  // With no protocol allowed, a partial clone cannot fetch into itself while we read it.
  const git = new Git(folder, { GIT_ALLOW_PROTOCOL: 'none' });
  const [facts, up, refs, settings] = await Promise.all([
    git.lines(['rev-parse', ...FACTS]),
    git.lines(['rev-parse', '--show-cdup']),
    readRefs(git),
    settingsByKey(git),
  ]).catch((error: unknown) => {
    throw explain(error, folder);
  });
  const [bare, shallow, inWorkingTree, objectFormat = '', ...gitFolder] = facts;
  const keys = [...settings.keys()];
  const remotes = keys.flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  return {
    git,
    workingTree: inWorkingTree === 'true' ? await topOf(folder, up[0]) : undefined,
    gitFolder: resolve(gitFolder.join('\n')),
    objectFormat,
    bare: bare === 'true',
    shallow: shallow === 'true',
    partial: keys.some((key) => /\.(promisor|partialclone)$/.test(key)),
    refs,
    remotes: originFirst(remotes),
    settings,
  };
}

/** Git counts the way up from the real folder, not from a link to it. */
async function topOf(folder: string, up = ''): Promise<string> {
  return resolve(await realpath(folder), up);
}

async function settingsByKey(git: Git): Promise<Map<string, string[]>> {
  const settings = new Map<string, string[]>();
  for (const [key, value = ''] of await readSettings(git, SETTINGS)) addTo(settings, key, value);
  return settings;
}

function explain(error: unknown, folder: string): unknown {
  if (!(error instanceof GitError)) return error;
  if (/not a git repository/i.test(error.stderr)) {
    return new UsageError(`${folder} is not in a git repository: run this in a clone, or name one with -C`);
  }
  const remedy = /git config --global --add safe\.directory .*/.exec(error.stderr)?.[0];
  return remedy ? new UsageError(`${folder} belongs to another user: if you trust it, run ${remedy}`) : error;
}

/** Lends an empty bare repository that can read the objects of others, and has none of their settings. */
export function withBorrowedObjects<T>(
  gitFolders: readonly string[],
  objectFormat: string,
  use: (git: Git) => Promise<T>,
): Promise<T> {
  return withScratchFolder(async (folder) => {
    const git = new Git(folder, { GIT_DIR: folder });
    await git.isolated().run(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`]);
    await mkdir(join(folder, 'objects', 'info'), { recursive: true });
    const alternates = gitFolders.map((lender) => `${quoted(join(lender, 'objects'))}\n`);
    await writeFile(join(folder, 'objects', 'info', 'alternates'), alternates.join(''));
    return use(git);
  });
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** Whether every commit, folder and file in the history of these commits is there. */
export async function hasWholeHistory(git: Git, commits: readonly string[]): Promise<boolean> {
  const input = commits.map((commit) => `${commit}\n`).join('');
  const { exitCode } = await git.run(['rev-list', '--objects', '--quiet', '--stdin'], { input, okCodes: [0, 1, 128] });
  return exitCode === 0;
}

/** By its looks alone, for a folder that may be no repository. */
export function isBare(folder: string): boolean {
  return ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name)));
}
