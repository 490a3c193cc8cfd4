import { spawnSync } from 'node:child_process';
import type { Head } from '../../../src/analysis/forecast/types.js';
import { gitEnvironment } from '../../support/repository.js';

/** A file in a folder's way is renamed `path~SIDE` by git. */
const sides = new Set<string>();

/** Git failed one of its own assertions, so the reference has no answer. */
export class GitCrash extends Error {}

/** The forecast's definition, with no shortcut: one git process for each merge of each pair in each order. */
export function referenceForecast(folder: string, base: string, heads: readonly Head[]) {
  const [baseTree] = run(folder, ['rev-parse', `${base}^{tree}`]).fields;
  const changes = heads
    .filter(({ sha }) => run(folder, ['merge-base', base, sha]).ok)
    .map(({ ref, sha }) => {
      const { ok, tree, conflicts } = merge(folder, base, sha);
      const files = run(folder, ['diff', '--name-only', '--no-renames', '-z', `${base}...${sha}`]).fields;
      const landed = ok && tree === baseTree;
      return { ref, sha, files: sorted(files), baseConflicts: conflicts, mergesCleanly: ok, landed, tree };
    });
  const open = changes
    .filter((change) => !change.landed)
    .map((change) => ({ ...change, landing: commit(folder, change.tree, base, change.sha) }));
  const pairs = open.flatMap((a, index) =>
    open.slice(index + 1).map((b) => {
      const behind = [...a.baseConflicts, ...b.baseConflicts];
      const shared = a.files.filter((path) => b.files.includes(path));
      const found = [...merge(folder, a.landing, b.sha).conflicts, ...merge(folder, b.landing, a.sha).conflicts];
      const conflicts = sorted(found.filter((path) => !behind.includes(path)));
      return { a: a.ref, b: b.ref, shared, conflicts, undecided: shared.filter((path) => behind.includes(path)) };
    }),
  );
  return {
    changes: changes.map(({ tree: _tree, ...change }) => change),
    pairs: pairs.filter((pair) => pair.shared.length > 0 || pair.conflicts.length > 0),
  };
}

/** Merges the commits one after another. Returns the final commit, or nothing if a step conflicts. */
export function replay(folder: string, base: string, shas: readonly string[]) {
  let tip = base;
  for (const sha of shas) {
    const { ok, tree } = merge(folder, tip, sha);
    if (!ok) return undefined;
    tip = commit(folder, tree, tip, sha);
  }
  return tip;
}

function merge(folder: string, ours: string, theirs: string) {
  const { ok, fields } = run(folder, [
    'merge-tree',
    '--write-tree',
    '--name-only',
    '--no-messages',
    '-z',
    ours,
    theirs,
  ]);
  const [tree = '', ...paths] = fields;
  sides.add(ours).add(theirs);
  const named = paths.map((path) => path.replace(/~([0-9a-f]{40,64})/g, (all, id) => (sides.has(id) ? '' : all)));
  return { ok, tree, conflicts: sorted(named) };
}

function commit(folder: string, tree: string, ours: string, theirs: string) {
  return run(folder, ['commit-tree', tree, '-p', ours, '-p', theirs, '-m', 'Land']).fields.join('');
}

function run(folder: string, args: string[]) {
  const { status, stdout, stderr } = spawnSync('git', ['-C', folder, ...args], {
    env: gitEnvironment,
    encoding: 'utf8',
  });
  if (/Assertion|^BUG:/m.test(stderr)) throw new GitCrash(stderr);
  if (status !== 0 && status !== 1) throw new Error(`git ${args.join(' ')}: ${stderr}`);
  return { ok: status === 0, fields: stdout.replace(/\n$/, '').split('\0').filter(Boolean) };
}

function sorted(paths: string[]) {
  return [...new Set(paths)].toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}
