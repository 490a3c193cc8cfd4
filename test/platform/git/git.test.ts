import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Git } from '../../../src/platform/git/git.js';
import { commitFiles } from '../../../src/platform/git/objects.js';
import { pushLeased } from '../../../src/platform/git/push.js';
import { git, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

it('pushes no tag along, whatever push.followTags says', async () => {
  const [remote, clone] = [scratchFolder(), TestRepository.create(scratchFolder())];
  git(remote, 'init', '-q', '--bare');
  clone.git('config', 'push.followTags', 'true');
  clone.git('tag', '-a', 'private', '-m', 'Not for the remote');
  const update = { ref: 'refs/heads/x', from: null, to: clone.git('rev-parse', 'HEAD') };
  await pushLeased(new Git(clone.folder), [update], remote);
  expect(git(remote, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/x');
});

it('gives up at its timeout, although a child of git still holds the output open', async () => {
  // The child writes until nobody reads, so it ends with the test.
  const args = ['-c', 'alias.hang=!while echo . >&2; do sleep 0.1; done', 'hang'];
  await expect(new Git(scratchFolder()).run(args, { timeoutMs: 300 })).rejects.toThrow(/took too long/);
});

it('names a committed symbolic link, and does not read its target as the text', async () => {
  const repository = TestRepository.create(scratchFolder(), { 'teams.json': '{}' });
  mkdirSync(join(repository.folder, '.squad'));
  symlinkSync('../teams.json', join(repository.folder, '.squad/workstreams.json'));
  const files = commitFiles(new Git(repository.folder), repository.commit({}));
  await expect(files.read('.squad/workstreams.json', 1000)).rejects.toThrow(/is a symbolic link/);
});
