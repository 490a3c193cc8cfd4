import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeCommit } from '../../../src/platform/git/commit.js';
import { Git } from '../../../src/platform/git/git.js';
import { listFiles } from '../../../src/platform/git/objects.js';
import { readablePaths } from '../../../src/platform/git/paths.js';
import { withScratchRepository } from '../../../src/platform/git/scratch-repository.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

test.each(['sha1', 'sha256'])('adds and deletes files by any name in a %s repository', (objectFormat) =>
  withScratchRepository({ objectFormat }, async (git) => {
    const notUtf8 = Buffer.from('caf\xe9', 'latin1');
    const files = [
      ['a/tâche\n1', 'x'],
      ['gone', 'y'],
      [notUtf8, 'z'],
    ] as const;
    const first = await writeCommit(git, { message: 'Add', files });
    const second = await writeCommit(git, { message: 'Delete', parents: [first], files: [['gone', null]] });

    const bytes = await git.rawFields(['ls-tree', '-r', '-z', '--name-only', second]);
    expect(bytes).toContain('caf\xe9');
    expect(await listFiles(git, second)).toEqual(['a/tâche\n1', 'caf\uFFFD']);
    expect(readablePaths(bytes)).toEqual(await listFiles(git, second));
  }),
);

test('repeats a commit unless it is to be unique, and refuses a path that git would drop', () =>
  withScratchRepository({}, async (git) => {
    const twins = async (unique: boolean) =>
      new Set(await Promise.all([1, 2].map(() => writeCommit(git, { message: 'Same', time: 1, unique })))).size;
    expect([await twins(false), await twins(true)]).toEqual([1, 2]);
    await expect(writeCommit(git, { message: 'Bad', files: [['.git/config', '']] })).rejects.toThrow(
      'git allows no file at .git/config',
    );
  }));

test("leaves a clone's index and hooks alone", async () => {
  const clone = TestRepository.create(scratchFolder());
  const hooks = scratchFolder();
  writeFileSync(join(hooks, 'post-index-change'), '#!/bin/sh\ntouch hooked\n', { mode: 0o755 });
  clone.git('config', 'core.hooksPath', hooks);
  const before = clone.git('ls-files', '--stage');
  await writeCommit(new Git(clone.folder), { message: 'Add', parents: ['HEAD'], files: [['new', 'x']] });
  expect([existsSync(join(clone.folder, 'hooked')), clone.git('ls-files', '--stage')]).toEqual([false, before]);
});
