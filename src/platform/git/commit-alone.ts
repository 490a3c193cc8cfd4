import { randomUUID } from 'node:crypto';
import { type Git, TOWER_IDENTITY } from './git.js';

/**
 * A commit without parents that holds one file or none, made without an index or a working tree.
 * No two are alike: git reports success for pushing what a ref already holds, so twins would both win a race.
 */
export async function commitAlone(git: Git, message: string, file?: { path: string; text: string }): Promise<string> {
  const tree = file ? await treeWith(git, file.path, file.text) : await git.text(['mktree']);
  return git.text(['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', '--no-gpg-sign', tree], {
    input: `${message}\n\nNonce: ${randomUUID()}\n`,
    env: TOWER_IDENTITY,
  });
}

async function treeWith(git: Git, path: string, text: string): Promise<string> {
  let id = await git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input: text });
  let kind = '100644 blob';
  for (const name of path.split('/').reverse()) {
    id = await git.text(['mktree', '-z'], { input: `${kind} ${id}\t${name}\0` });
    kind = '040000 tree';
  }
  return id;
}
