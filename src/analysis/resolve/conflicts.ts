import type { Git } from '../../platform/git/git.js';
import { isPlainFile } from '../../platform/git/objects.js';
import { fieldsOf } from '../../platform/git/paths.js';
import { withoutSides } from '../forecast/merges.js';

export interface Version {
  mode: string;
  blob: string;
}

export interface Conflict {
  /** As bytes. */
  path: string;
  ancestor?: Version;
  branch?: Version;
  base?: Version;
  /** Git's fixed names for what went wrong: `contents`, `binary`, `modify/delete`… */
  kinds: string[];
}

interface PlainMerge {
  tree: string;
  clean: boolean;
  conflicts: Conflict[];
}

const STAGES = { 1: 'ancestor', 2: 'branch', 3: 'base' } as const;

/** Git's merge of two commits. `git` must be a forecast workspace's, in which no attribute or driver applies. */
export async function plainMerge(git: Git, branch: string, base: string): Promise<PlainMerge> {
  const command = ['merge-tree', '--write-tree', '--messages', '-z', branch, base];
  const { exitCode, stdout } = await git.run(command, { okCodes: [0, 1] });
  const [tree = '', ...fields] = fieldsOf(stdout);
  const conflicts = new Map<string, Conflict>();
  function conflictAt(name: string): Conflict {
    const path = withoutSides(name, new Set([branch, base]));
    const conflict = conflicts.get(path) ?? { path, kinds: [] };
    conflicts.set(path, conflict);
    return conflict;
  }

  let at = fields.indexOf('');
  for (const row of fields.slice(0, at)) {
    const [mode = '', blob = '', stage] = row.split(/[ \t]/, 3);
    if (stage !== '1' && stage !== '2' && stage !== '3') continue;
    conflictAt(row.slice(row.indexOf('\t') + 1))[STAGES[stage]] = { mode, blob };
  }
  // Each message is a count, that many paths, a kind and a sentence.
  for (at += 1; /^\d+$/.test(fields[at] ?? ''); at += Number(fields[at]) + 3) {
    const kind = /^CONFLICT ?\((.*)\)$/.exec(fields[at + Number(fields[at]) + 1] ?? '')?.[1];
    if (kind) conflictAt(fields[at + 1] ?? '').kinds.push(kind);
  }
  return { tree, clean: exitCode === 0, conflicts: [...conflicts.values()] };
}

/** Why no merge of its text would settle it, if none would. */
export function obstacleTo({ ancestor, branch, base, kinds }: Conflict): string | undefined {
  if (kinds.includes('modify/delete')) return 'deleted on one side and changed on the other';
  if (kinds.includes('binary')) return 'a binary file that both sides changed';
  if (!branch || !base || kinds.some((kind) => kind !== 'contents')) return 'moved or replaced on one side';
  if (![branch, base].every(isPlainFile)) return 'a link that both sides changed';
  return !ancestor && branch.mode !== base.mode ? 'added by both sides, and executable on only one' : undefined;
}
