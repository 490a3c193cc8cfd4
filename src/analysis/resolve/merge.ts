import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isCrash } from '../forecast/merges.js';
import { BYTES, readablePath, readablePaths } from '../forecast/paths.js';
import { unionPaths } from '../forecast/union.js';
import { withWorkspace, type Workspace } from '../forecast/workspace.js';
import type { Git } from '../../platform/git/git.js';
import { type Conflict, obstacleTo, plainMerge } from './conflicts.js';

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

/** Writes a blob with both sides' lines, and returns its row for `update-index`. */
async function unite(workspace: Workspace, { path, ancestor, branch, base }: Conflict): Promise<string> {
  const { git, folder } = workspace;
  const sides = Object.entries({ branch, ancestor, base });
  for (const [side, version] of sides) {
    await writeFile(join(folder, side), version ? (await git.run(['cat-file', 'blob', version.blob])).stdout : '');
  }
  // Without --diff3, lines that two new entries have in common ("Status: accepted") are kept in only one of them.
  const { stdout } = await git.run(['merge-file', '--stdout', '--union', '--diff3', ...sides.map(([side]) => side)]);
  const mode = branch?.mode === ancestor?.mode ? base?.mode : branch?.mode;
  return `${mode} ${workspace.write('blob', stdout.toString(BYTES))}\t${path}\0`;
}

async function resolvedTree(workspace: Workspace, tree: string, conflicts: readonly Conflict[]): Promise<string> {
  if (conflicts.length === 0) return tree;
  const rows: string[] = [];
  for (const conflict of conflicts) rows.push(await unite(workspace, conflict));
  const git = workspace.git.withEnv({ GIT_INDEX_FILE: join(workspace.folder, 'update-index') });
  await git.run(['read-tree', tree]);
  await git.run(['update-index', '-z', '--index-info'], { input: Buffer.from(rows.join(''), BYTES) });
  return git.text(['write-tree']);
}

/** Dated by its parents and not by the clock, so that every run makes the same commit. */
async function commitMerge(git: Git, tree: string, branch: Tip, base: Tip): Promise<string> {
  const times = await git.lines(['rev-list', '--no-walk', '--timestamp', branch.sha, base.sha]);
  const date = `@${Math.max(...times.map((row) => Number.parseInt(row, 10))) + 1} +0000`;
  // No branch is named: a name such as `fixes#7` would close an issue when the commit lands.
  return git.text(['commit-tree', '-p', branch.sha, '-p', base.sha, tree], {
    input: `Merge the base branch at ${base.sha.slice(0, 12)}\n`,
    env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
  });
}

async function merge(workspace: Workspace, branch: Tip, base: Tip): Promise<BaseMerge> {
  const { git } = workspace;
  const fork = await git.text(['merge-base', branch.sha, base.sha], { okCodes: [0, 1] });
  if (fork === '') return { kind: 'unrelated' };
  if (fork === base.sha) return { kind: 'current' };
  const { tree, clean, conflicts } = await plainMerge(git, branch.sha, base.sha);
  const paths = new Set(conflicts.map(({ path }) => path));
  const marked = await unionPaths(workspace, base.sha, paths);
  const real = conflicts.flatMap((conflict) => {
    const reason = obstacleTo(conflict, marked.has(conflict.path));
    return reason ? { path: readablePath(conflict.path), reason } : [];
  });
  if (real.length > 0 || (!clean && paths.size === 0)) return { kind: 'conflicts', conflicts: real };
  const commit = await commitMerge(git, await resolvedTree(workspace, tree, conflicts), branch, base);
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
