import pMap from 'p-map';
import { type FileEdit, mergeText, writeBlob, writeCommit } from '../../platform/git/commit.js';
import type { Git } from '../../platform/git/git.js';
import { readBlob } from '../../platform/git/objects.js';
import { BYTES, readablePath, readablePaths } from '../../platform/git/paths.js';
import { TowerError } from '../../util/errors.js';
import { isCrash } from '../forecast/merges.js';
import { unionPaths } from '../forecast/union.js';
import { type Workspace, withWorkspace } from '../forecast/workspace.js';
import { type Conflict, obstacleTo, type PlainMerge, plainMerge, type Version } from './conflicts.js';

export interface Tip {
  name: string;
  sha: string;
}

export interface RealConflict {
  path: string;
  reason: string;
}

export type BaseMerge =
  | { kind: 'current' | 'unrelated' }
  /** `conflicts` is empty when git fails without naming a path. */
  | { kind: 'conflicts'; conflicts: RealConflict[] }
  | { kind: 'merged'; commit: string; unioned: string[] };

/** The file with both sides' lines. */
async function unite(git: Git, { path, ancestor, branch, base }: Conflict): Promise<FileEdit> {
  const read = async (version?: Version): Promise<Buffer> => (version ? readBlob(git, version.blob) : Buffer.alloc(0));
  const sides = { ours: await read(branch), ancestor: await read(ancestor), theirs: await read(base) };
  // Without --diff3, lines that two new entries have in common ("Status: accepted") are kept in only one of them.
  const text = await mergeText(git, sides, '--union', '--diff3');
  const mode = branch?.mode === ancestor?.mode ? base?.mode : branch?.mode;
  if (!text || !mode) throw new TowerError(`git could not keep both sides' lines of ${readablePath(path)}`);
  return [Buffer.from(path, BYTES), { mode, id: await writeBlob(git, text) }];
}

async function commitMerge(git: Git, { tree, conflicts }: PlainMerge, branch: Tip, base: Tip): Promise<string> {
  const parents = [branch.sha, base.sha];
  const files = await pMap(conflicts, (conflict) => unite(git, conflict), { concurrency: 4 });
  // Dated by its parents and not by the clock, so that every run makes the same commit.
  const times = await git.lines(['rev-list', '--no-walk', '--timestamp', ...parents]);
  const time = Math.max(...times.map((row) => Number.parseInt(row, 10))) + 1;
  // No branch is named: a name such as `fixes#7` would close an issue when the commit lands.
  return writeCommit(git, { message: `Merge the base branch at ${base.sha.slice(0, 12)}`, parents, tree, files, time });
}

async function merge(workspace: Workspace, branch: Tip, base: Tip): Promise<BaseMerge> {
  const { git } = workspace;
  const fork = await git.text(['merge-base', branch.sha, base.sha], { okCodes: [0, 1] });
  if (fork === '') return { kind: 'unrelated' };
  if (fork === base.sha) return { kind: 'current' };
  const plain = await plainMerge(git, branch.sha, base.sha);
  const { clean, conflicts } = plain;
  const paths = new Set(conflicts.map(({ path }) => path));
  const marked = await unionPaths(workspace, base.sha, paths);
  const real = conflicts.flatMap((conflict) => {
    const reason = obstacleTo(conflict, marked.has(conflict.path));
    return reason ? { path: readablePath(conflict.path), reason } : [];
  });
  if (real.length > 0 || (!clean && paths.size === 0)) return { kind: 'conflicts', conflicts: real };
  const commit = await commitMerge(git, plain, branch, base);
  return { kind: 'merged', commit, unioned: readablePaths(paths) };
}

/** Merges without a checkout. A merge's objects are left in `mirror`, ready to be pushed; no ref moves. */
export function mergeBaseInto(mirror: Git, branch: Tip, base: Tip): Promise<BaseMerge> {
  return withWorkspace(mirror, async (workspace) => {
    const result = await merge(workspace, branch, base).catch((error: unknown): BaseMerge => {
      if (!isCrash(error)) throw error;
      return { kind: 'conflicts', conflicts: [] };
    });
    if (result.kind !== 'merged') return result;
    const input = `${result.commit}\n^${branch.sha}\n^${base.sha}\n`;
    const pack = await workspace.git.run(['pack-objects', '--quiet', '--revs', '--stdout'], { input });
    await mirror.run(['unpack-objects', '-q'], { input: pack.stdout });
    return result;
  });
}
