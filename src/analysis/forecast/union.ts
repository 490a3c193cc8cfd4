import { join } from 'node:path';
import { BYTES } from '../../platform/git/paths.js';
import type { Workspace } from './workspace.js';

/** Those of the paths that the commit's `.gitattributes` files mark `merge=union`, as git itself reads them. */
export async function unionPaths(workspace: Workspace, commit: string, paths: Set<string>): Promise<Set<string>> {
  if (paths.size === 0) return new Set();
  // Git 2.39 reads attributes only from a checkout or an index. This index is apart, so that no merge sees it.
  const git = workspace.git.withEnv({ GIT_INDEX_FILE: join(workspace.folder, 'attributes-index') });
  function ask(command: string[], fields: Iterable<string>): Promise<string[]> {
    const input = Buffer.from([...fields].map((field) => `${field}\0`).join(''), BYTES);
    return git.rawFields(command, { input });
  }
  const listing = await git.rawFields(['ls-tree', '-r', '-z', commit]);
  const attributeFiles = listing.filter(
    (row) => row.endsWith('.gitattributes') && /^100.*[\t/]\.gitattributes$/s.test(row),
  );
  if (attributeFiles.length === 0) return new Set();
  await ask(['update-index', '-z', '--index-info'], attributeFiles);
  const answers = await ask(['check-attr', '--cached', '-z', '--stdin', 'merge'], paths);
  return new Set([...paths].filter((_, index) => answers[3 * index + 2] === 'union'));
}
