import type { Workspace } from './workspace.js';

/** A file or folder that differs. A file that became a folder is two entries: one deleted, one added. */
export interface Entry {
  path: string;
  isFolder: boolean;
  /** `edited` is a regular file, or a folder, before and after; `other` is a link, a submodule or a change of type. */
  action: 'added' | 'deleted' | 'edited' | 'other';
  before: string;
  after: string;
  changesMode?: true;
}

const FOLDER_MODE = '040000';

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
  const entry: Entry = { path, isFolder, action: 'other', before, after };
  if (status === 'A') entry.action = 'added';
  else if (status === 'D') entry.action = 'deleted';
  else if (status === 'M' && (isFolder || newMode.startsWith('100'))) entry.action = 'edited';
  if (status === 'M' && oldMode !== newMode) entry.changesMode = true;
  return entry;
}
