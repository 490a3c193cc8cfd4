import type { Workspace } from './workspace.js';

/** A file or folder that differs. A file that became a folder is two entries: one deleted, one added. */
export interface Entry {
  path: string;
  isFolder: boolean;
  /** `edited` is a regular file, or a folder, before and after; `other` is a link, a submodule or a change of type. */
  action: 'added' | 'deleted' | 'edited' | 'other';
  before: string;
  after: string;
  oldMode: string;
  newMode: string;
}

export const FOLDER_MODE = '040000';

/** A stale branch can be a whole repository away from the base, so few such diffs are held at once. */
export const DRIFTS_PER_PROCESS = 32;

/** A regular file, whose contents git compares and merges. */
export function isText(mode: string): boolean {
  return mode.startsWith('100');
}

export function deletesAny(entries: readonly Entry[]): boolean {
  return entries.some(({ action }) => action === 'deleted');
}

/** Two diffs in turn as one. A path that ends as it began may stay listed as edited. */
export function followedBy(earlier: readonly Entry[], later: readonly Entry[]): Entry[] {
  const keyOf = ({ path, isFolder }: Entry): string => (isFolder ? `${path}/` : path);
  const entries = new Map(earlier.map((entry) => [keyOf(entry), entry]));
  for (const entry of later) {
    const past = entries.get(keyOf(entry));
    if (!past) entries.set(keyOf(entry), entry);
    else if (past.action === 'added' && entry.action === 'deleted') entries.delete(keyOf(entry));
    else {
      const action = past.action === 'added' ? 'added' : entry.action === 'added' ? 'edited' : entry.action;
      entries.set(keyOf(entry), { ...entry, action, before: past.before, oldMode: past.oldMode });
    }
  }
  return [...entries.values()];
}

/** The differences between each two commits, without rename detection, from one process. */
export async function diffTrees(
  workspace: Workspace,
  steps: readonly (readonly [from: string, to: string])[],
  options: readonly string[] = [],
): Promise<Entry[][]> {
  const command = ['diff-tree', '--stdin', '--always', '-r', '-t', '-z', '--no-renames', '--ignore-submodules=none'];
  const input = steps.map(([from, to]) => `${to} ${from}\n`).join('');
  const fields = await workspace.git.rawFields([...command, ...options], { input });
  const diffs: Entry[][] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? '';
    if (field.startsWith(':')) diffs.at(-1)?.push(parseEntry(field, fields[++at] ?? ''));
    else diffs.push([]);
  }
  return diffs;
}

function parseEntry(record: string, path: string): Entry {
  const [oldMode = '', newMode = '', before = '', after = '', status] = record.slice(1).split(' ');
  const isFolder = oldMode === FOLDER_MODE || newMode === FOLDER_MODE;
  const entry: Entry = { path, isFolder, action: 'other', before, after, oldMode, newMode };
  if (status === 'A') entry.action = 'added';
  else if (status === 'D') entry.action = 'deleted';
  else if (status === 'M' && (isFolder || isText(newMode))) entry.action = 'edited';
  return entry;
}
