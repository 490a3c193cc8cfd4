import { existsSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type TowerError, UsageError } from '../../util/errors.js';
import { withScratchFolder } from '../../util/scratch.js';
import { copiesIn, type Inventory, remotesIn, type Selection, selectBranches, USUAL_DEFAULTS } from './branches.js';
import { Git, GitError, inputOf } from './git.js';
import { inventoryOf } from './inventory.js';
import { type LocalRepository, readLocal } from './local.js';
import { readRefs } from './refs.js';
import { isUrl, RemoteError, withoutCredentials } from './remote.js';
import { bareAt, withScratchRepository } from './scratch-repository.js';
import { requireModernGit } from './version.js';

export interface GitRepository extends Selection {
  /** A bare repository of ours that holds every commit named here. Name commits by id: it may have no refs. */
  git: Git;
  /** The repository as people would name it, without credentials. */
  name: string;
  /** The top of the user's working tree, when the target is in one. */
  workingTree: string | undefined;
}

export interface OpenOptions {
  cwd: string;
  cacheFolder: string;
  /** A branch, with or without its remote, a tag or a commit. Default: the default branch. */
  base?: string;
  /** Something that the user should know about what was read. */
  onNote?: (message: string) => void;
  onProgress?: (step: string) => void;
}

type Use<T> = (repository: GitRepository) => Promise<T>;

/** Opens a clone or a folder in one, a bare repository, a bundle or a URL, and writes to none of them. */
export async function withGitRepository<T>(target: string | undefined, options: OpenOptions, use: Use<T>): Promise<T> {
  const path = resolve(options.cwd, target ?? '.');
  if (existsSync(path))
    return statSync(path).isDirectory() ? openFolder(path, options, use) : openBundle(path, options, use);
  if (target !== undefined && isUrl(target) && !target.startsWith('-')) return openUrl(target, options, use);
  const advice = /^\w[\w-]*\/[\w.-]+$/.test(target ?? '')
    ? `for a repository on GitHub, use --repo ${target}`
    : 'give a clone, a bare repository, a bundle or a git URL';
  throw new UsageError(`${withoutCredentials(target ?? path)} does not exist: ${advice}`);
}

async function enter<T>(
  git: Git,
  inventory: Inventory,
  options: OpenOptions,
  use: Use<T>,
  workingTree?: string,
): Promise<T> {
  const selection = await selectBranches(git, inventory, options.base, (message) => options.onNote?.(message));
  return use({ ...selection, git, name: inventory.name, workingTree });
}

async function openFolder<T>(folder: string, options: OpenOptions, use: Use<T>): Promise<T> {
  const reading = readLocal(folder);
  // An old git is the cause to report, whatever else it made fail.
  await Promise.all([requireModernGit(), reading.catch(() => {})]);
  const local = await reading;
  const inventory = inventoryOf(local);
  if (local.shallow || local.partial) return openIncomplete(local, inventory, options, use);
  const [remote] = local.remotes;
  const refspecs = local.settings.get(`remote.${remote}.fetch`);
  if (refspecs?.every((refspec) => !refspec.includes('*'))) {
    options.onNote?.(
      `This clone follows only some branches. For all: git remote set-branches ${remote} "*", then git fetch.`,
    );
  }
  return withObjectsOf(local, [], (git) => enter(git, inventory, options, use, local.workingTree));
}

function withObjectsOf<T>(local: LocalRepository, others: string[], use: (git: Git) => Promise<T>): Promise<T> {
  const borrows = [local.gitFolder, ...others].map((folder) => join(folder, 'objects'));
  return withScratchRepository({ objectFormat: local.objectFormat, borrows }, use);
}

/** What a shallow or partial clone lacks comes from a mirror of its remote. */
async function openIncomplete<T>(
  local: LocalRepository,
  inventory: Inventory,
  options: OpenOptions,
  use: Use<T>,
): Promise<T> {
  const [remote] = local.remotes;
  const [kind, remedy] = local.shallow
    ? ['shallow', 'git fetch --unshallow']
    : ['partial', 'git fetch --refetch --no-filter'];
  function incomplete(reason: string): TowerError {
    return new UsageError(`${inventory.name} is a ${kind} clone and ${reason}: run "${remedy}" in it`);
  }
  function enterIfWhole(lenders: string[], found: Inventory): Promise<{ result: T } | undefined> {
    return withObjectsOf(local, lenders, async (git) => {
      const input = inputOf(found.copies.map(({ sha }) => sha));
      const walk = await git.run(['rev-list', '--objects', '--quiet', '--stdin'], { input, okCodes: [0, 1, 128] });
      if (walk.exitCode !== 0) return undefined;
      return { result: await enter(git, found, options, use, local.workingTree) };
    });
  }

  const asItIs = local.shallow ? undefined : await enterIfWhole([], inventory);
  if (asItIs) return asItIs.result;
  const address = local.settings.get(`remote.${remote}.url`)?.[0];
  if (address === undefined) throw incomplete('has no remote to complete it from');
  const url = isUrl(address) ? address : resolve(local.workingTree ?? local.gitFolder, address);
  options.onNote?.(`This is a ${kind} clone, so the rest is read from ${withoutCredentials(url)} into the cache.`);
  const { withMirror } = await import('./mirror.js');
  const completed = await withMirror({ url }, options.cacheFolder, async (mirror) => {
    if (!local.shallow) return enterIfWhole([mirror.git.folder], inventory);
    // A shallow clone seldom has more than one of the remote's branches.
    const [branches, head] = await Promise.all([mirror.branches(), mirror.defaultBranch()]);
    const own = inventory.copies.filter((copy) => copy.remote === undefined);
    const copies = [...own, ...branches.map((branch) => ({ ...branch, remote }))];
    return enterIfWhole([mirror.git.folder], { ...inventory, copies, defaults: [head, ...inventory.defaults] });
  }).catch((error: unknown) => {
    throw error instanceof RemoteError ? incomplete(`${withoutCredentials(url)} could not be read`) : error;
  });
  if (!completed) throw incomplete('its remote lacks some of the history');
  return completed.result;
}

async function openBundle<T>(file: string, options: OpenOptions, use: Use<T>): Promise<T> {
  await requireModernGit();
  return withScratchFolder(async (folder) => {
    await unbundle(file, folder);
    const git = bareAt(folder);
    const refs = await readRefs(git);
    const remotes = remotesIn(refs, []);
    const inventory: Inventory = {
      name: basename(file, '.bundle'),
      copies: copiesIn(refs, remotes),
      remotes,
      // A bundle's HEAD is whatever was checked out when it was made.
      defaults: USUAL_DEFAULTS,
      revisions: git,
    };
    return enter(git, inventory, options, use);
  });
}

async function unbundle(file: string, folder: string): Promise<void> {
  try {
    await new Git(folder).isolated().run(['clone', '--quiet', '--mirror', '--template=', '--', file, folder]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (/prerequisite/.test(error.stderr)) {
      throw new UsageError(`${file} holds only part of a history: make it with "git bundle create FILE --all"`);
    }
    throw new UsageError(`${file} is not a whole git bundle: give a clone, a bare repository, a bundle or a git URL`);
  }
}

async function openUrl<T>(url: string, options: OpenOptions, use: Use<T>): Promise<T> {
  if (/^https?:/i.test(url) && !URL.canParse(url)) {
    // Not repeated, because a password with a slash in it cannot be told from the rest.
    throw new UsageError('that URL is not valid: check it, and percent-encode any signs in its password');
  }
  const name = withoutCredentials(url);
  options.onProgress?.(`Fetching ${name}`);
  const { withMirror } = await import('./mirror.js');
  const isWorkingClone = url.startsWith('file:///') && existsSync(join(fileURLToPath(url), '.git'));
  return withMirror({ url }, options.cacheFolder, async (mirror) => {
    const asksRemote = options.base === undefined && !isWorkingClone;
    const [branches, head] = await Promise.all([mirror.branches(), asksRemote ? mirror.defaultBranch() : undefined]);
    const inventory: Inventory = {
      name,
      copies: branches.map((branch) => ({ ...branch, remote: undefined })),
      remotes: [],
      defaults: [head, ...USUAL_DEFAULTS],
      revisions: mirror.git,
    };
    return enter(mirror.git, inventory, options, use);
  });
}
