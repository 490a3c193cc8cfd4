import { join } from 'node:path';
import PQueue from 'p-queue';
import { writeCommit } from '../../platform/git/commit.js';
import { type Git, GitError } from '../../platform/git/git.js';
import { readLocal } from '../../platform/git/local.js';
import { withMirror } from '../../platform/git/mirror.js';
import { commitFiles } from '../../platform/git/objects.js';
import { PushRefused, type RefUpdate } from '../../platform/git/push.js';
import { pushRemoteOf, remoteOfClone } from '../../platform/git/push-remote.js';
import { fetchFrom, originOf, withoutCredentials } from '../../platform/git/remote.js';
import { withScratchRepository } from '../../platform/git/scratch-repository.js';
import { unique } from '../../util/collections.js';
import type { Environment } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { foldersAbove } from '../../util/paths.js';
import type { Problem } from '../../util/problem.js';
import { unsharedFinder } from './diagnose-clone.js';
import { type QueuedTask, QueueReader } from './queue-reader.js';
import { readTaskSettings, SETTINGS_FILE, SQUAD_SETTINGS_FILE, type TaskSettings } from './settings.js';

export type { QueuedTask };

export interface QueueState {
  branch: string;
  /** `null` until the first task makes the branch. */
  tip: string | null;
  /** From the default branch, wherever the queue is: whoever can add a task cannot widen the allow-list. */
  settings: TaskSettings;
  tasks: QueuedTask[];
  /** Every path under the queue's folder. */
  files: string[];
  /** Of task and result files, and of files that the clone has not pushed. Those of the settings are in `settings`. */
  problems: Problem[];
}

export interface Queue {
  /** Bare, and of this process alone. Its remote is `origin`. */
  git: Git;
  /** The user's working tree. */
  root: string;
  /** Fetches first. */
  refresh(): Promise<QueueState>;
  /** Not pushed yet. `null` deletes a file. */
  commitOn(state: QueueState, edits: Record<string, string | null>, message: string): Promise<RefUpdate>;
}

export interface QueueOptions {
  cwd: string;
  env: Environment;
  cacheFolder: string;
  branch?: string;
}

const FETCHED = 'refs/remotes/origin/';

/** The queue's repository only borrows the mirror's objects, so the mirror is locked for no longer than one fetch. */
export async function withQueue<T>(options: QueueOptions, use: (queue: Queue) => Promise<T>): Promise<T> {
  const { workingTree: root, git: clone, objectFormat } = await readLocal(options.cwd);
  if (root === undefined) throw new UsageError('tasks need a working tree: run this in a clone, or name one with -C');
  const remote = await pushRemoteOf(clone, root);
  if (remote === undefined) {
    throw new UsageError(
      'this clone has no remote, and machines share their tasks through one: add it with `git remote add origin URL`, and push',
    );
  }
  const { url } = remote;
  const access = await remoteOfClone(clone, remote);
  const updateMirror = (): Promise<{ folder: string; defaultBranch: string }> =>
    withMirror(access, options.cacheFolder, async (mirror) => {
      const defaultBranch = await mirror.defaultBranch();
      if (defaultBranch !== undefined) return { folder: mirror.git.folder, defaultBranch };
      throw new UsageError(`${withoutCredentials(url)} has no default branch: push the branch that its HEAD names`);
    });
  const { folder, defaultBranch } = await updateMirror();

  return withScratchRepository({ objectFormat, borrows: [join(folder, 'objects')], remote: access }, async (git) => {
    const readRemote = stateReader(git, url, defaultBranch, options.branch);
    const findUnshared = unsharedFinder(clone.withEnv({ GIT_OPTIONAL_LOCKS: '0' }), root, git);
    const read = async (): Promise<QueueState> => {
      const state = await readRemote();
      return { ...state, problems: [...state.problems, ...(await findUnshared(state))] };
    };
    async function readOrRecover(): Promise<QueueState> {
      return read().catch(async (error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        // The cache may be deleted at any time, and the borrowed objects with it.
        await updateMirror();
        return read();
      });
    }
    // Two fetches at once would fight over the same refs.
    const turns = new PQueue({ concurrency: 1 });
    return use({ git, root, refresh: () => turns.add(readOrRecover), commitOn: (...args) => commitOn(git, ...args) });
  });
}

function stateReader(git: Git, url: string, defaultBranch: string, chosen?: string): () => Promise<QueueState> {
  const reader = new QueueReader(git);
  const checked = new Set([defaultBranch]);
  let known: { from: string; settings: TaskSettings } | undefined;

  async function fetchTip(branch: string): Promise<string | null> {
    if (!checked.has(branch)) await assertBranchName(git, branch);
    checked.add(branch);
    // A pattern, unlike a name, may match nothing.
    await fetchFrom(originOf(git, url), [`+refs/heads/${branch}*:${FETCHED}${branch}*`], { flags: ['--prune'] });
    return (await git.text(['rev-parse', '--quiet', '--verify', `${FETCHED}${branch}`], { okCodes: [0, 1] })) || null;
  }

  return async () => {
    const defaultTip = await fetchTip(defaultBranch);
    if (defaultTip === null) throw new UsageError(`the default branch ${defaultBranch} is gone: run this again`);
    const from = await git.text(['ls-tree', defaultTip, '--', SETTINGS_FILE, SQUAD_SETTINGS_FILE]);
    if (known?.from !== from) known = { from, settings: await readTaskSettings(commitFiles(git, defaultTip)) };
    const { settings } = known;
    const branch = chosen ?? settings.branch ?? defaultBranch;
    const tip = branch === defaultBranch ? defaultTip : await fetchTip(branch);
    return { branch, tip, settings, ...(tip ? await reader.read(tip) : { tasks: [], files: [], problems: [] }) };
  };
}

async function assertBranchName(git: Git, branch: string): Promise<void> {
  const { exitCode } = await git.run(['check-ref-format', `refs/heads/${branch}`], { okCodes: [0, 1] });
  if (exitCode === 0 && !/^(-|HEAD$|refs\/)/.test(branch)) return;
  throw new UsageError(`"${branch}" cannot be a branch: give --branch or queue_branch a name such as squad-tasks`);
}

async function commitOn(
  git: Git,
  { branch, tip }: QueueState,
  edits: Record<string, string | null>,
  message: string,
): Promise<RefUpdate> {
  // Without this, a file or link where a folder is needed would be replaced silently.
  if (tip) await assertFolders(git, tip, Object.keys(edits));
  const to = await writeCommit(git, { message, parents: tip ? [tip] : [], files: Object.entries(edits), unique: true });
  return { ref: `refs/heads/${branch}`, from: tip, to };
}

async function assertFolders(git: Git, tip: string, paths: readonly string[]): Promise<void> {
  const folders = unique(paths.flatMap(foldersAbove));
  const input = folders.map((folder) => `${tip}:${folder}\n`).join('');
  const kinds = await git.lines(['cat-file', '--batch-check=%(objecttype)'], { input });
  const blocked = folders[kinds.indexOf('blob')];
  if (blocked) throw new UsageError(`${blocked} is a file or a link, and the queue needs a folder there`);
}

/** Adds the way out to a refusal of the remote. */
export function refusedPush(state: QueueState, error: PushRefused): PushRefused {
  return new PushRefused(
    `${error.message}. If ${state.branch} is protected, keep the queue on another branch: set "queue_branch" in ${state.settings.file}, or pass --branch`,
  );
}
