import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { tower } from '../../support/cli.js';
import { git, gitEnvironment } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { ADVISORY, claim, installed, shop } from './fixture.js';

test('the installed hook stops a push that is out of lane or claimed, and judges only its own commits', async () => {
  const repository = shop();
  const { folder: cwd } = repository;
  const remote = scratchFolder();
  git(remote, 'init', '-q', '--bare', '-b', 'main');
  repository.git('remote', 'add', 'origin', remote);
  repository.git('push', '-q', 'origin', 'main', 'ui/work');
  repository.git('push', '-q', 'origin', `${repository.branch('api/done', { 'api/b.ts': 'done\n' })}:refs/heads/main`);
  await tower(['init', '--agents'], { cwd });
  repository.git('clean', '-qfd');
  const env = { ...gitEnvironment, HOME: scratchFolder(), PATH: [installed(), process.env.PATH].join(delimiter) };
  const push = (...refs: string[]) =>
    spawnSync('git', ['push', '-q', 'origin', ...refs], { cwd, env, encoding: 'utf8' });

  repository.commit({ 'ui/a.ts': 'mine\n' });
  repository.git('merge', '-q', '--no-edit', 'origin/main');
  expect(push('ui/work', 'HEAD:refs/tags/v1')).toMatchObject({ status: 0, stderr: '' });

  // The commits are on the remote already, and new only to main.
  await claim(remote, 'far away', 'ui/a.ts');
  expect(push('HEAD:main')).toMatchObject({ status: 1, stderr: expect.stringContaining('claimed by "far away"') });

  repository.commit({ 'api/b.ts': null, 'ui/b.ts': 'done\n', ...ADVISORY });
  repository.git('branch', '-f', 'main');
  const { status, stderr } = push('ui/work');
  expect([status, stderr]).toEqual([1, expect.stringContaining('"api/b.ts" is out of lane')]);
  expect(stderr).not.toContain('claimed');
});

test('passes deletions, and says so when it cannot read its input', async () => {
  const input = `(delete) ${'0'.repeat(40)} refs/heads/old ${'a'.repeat(40)}\n`;
  expect(await tower(['hook', 'pre-push'], { input })).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await tower(['hook', 'pre-push'], { input: 'nonsense' })).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('This push was not checked'),
  });
});
