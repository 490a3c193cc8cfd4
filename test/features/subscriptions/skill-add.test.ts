import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tower } from '../../support/cli.js';
import { useFakeGitHub } from '../../support/github/use.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const FOLDER = '.squad/skills/review';
const LOGO = Uint8Array.of(0, 255, 13, 10);
const FILES = {
  [`${FOLDER}/SKILL.md`]: '\uFEFF---\r\ndescription: Review a chart\r\n---\r\n',
  [`${FOLDER}/img/logo.bin`]: LOGO,
  '.github/skills/deploy/SKILL.md': '# Deploy\n',
  '.copilot/skills/no-skill/README.md': 'nothing\n',
};

function recordIn(cwd: string) {
  return JSON.parse(readFileSync(join(cwd, FOLDER, '.squad-tower-source.json'), 'utf8'));
}

test.skipIf(process.platform === 'win32')("a checkout's skill is listed and copied once, without links", async () => {
  const source = TestRepository.create(scratchFolder(), FILES);
  symlinkSync('../../../.github', join(source.folder, FOLDER, 'link'));
  const commit = source.commit({ [`${FOLDER}/a\\b`]: 'a folder on Windows' });
  const cwd = TestRepository.create(scratchFolder()).folder;
  expect(JSON.parse((await tower(['skills', 'list', source.folder, '--json'], { cwd })).stdout).skills).toEqual([
    { name: 'review', path: FOLDER, description: 'Review a chart' },
    { name: 'deploy', path: '.github/skills/deploy', description: null },
  ]);
  const { stdout } = await tower(['skills', 'add', source.folder, 'Review'], { cwd });
  expect(stdout).toContain('unsafe names: a\\b and link');
  expect(stdout).toContain('cannot be followed');
  expect(readdirSync(join(cwd, FOLDER)).sort()).toEqual(['.squad-tower-source.json', 'SKILL.md', 'img']);
  expect([...readFileSync(join(cwd, FOLDER, 'img/logo.bin'))]).toEqual([...LOGO]);
  expect(recordIn(cwd)).toEqual({ version: 1, repository: null, path: FOLDER, commit });

  const again = await tower(['skills', 'add', source.folder, 'review'], { cwd });
  expect([again.exitCode, again.stderr]).toEqual([2, expect.stringContaining('exists already')]);
  expect((await tower(['skills', 'add', source.folder, 'deplyo'], { cwd })).stderr).toContain('did you mean "deploy"');
});

test('a plain folder has no commit to record', async () => {
  const source = scratchFolder();
  mkdirSync(join(source, '.ai-team/skills/review'), { recursive: true });
  writeFileSync(join(source, '.ai-team/skills/review/SKILL.md'), '# Review\n');
  const cwd = TestRepository.create(scratchFolder()).folder;
  expect((await tower(['skills', 'add', source, 'review'], { cwd })).stderr).toBe('');
  expect(recordIn(cwd)).toEqual({ version: 1, repository: null, path: '.ai-team/skills/review', commit: null });
});

test('a private source is copied into a public repository only if it allows that', async () => {
  const hub = await useFakeGitHub();
  const source = hub.createRepository('acme/platform', { private: true });
  const commit = source.commit('main', FILES);
  const clone = TestRepository.create(scratchFolder());
  clone.git('remote', 'add', 'origin', hub.createRepository('acme/shop').cloneUrl);
  const options = { cwd: clone.folder, env: { GITHUB_API_URL: hub.url, GITHUB_TOKEN: hub.tokenFor() } };
  const refused = await tower(['skills', 'add', 'acme/platform', 'review'], options);
  expect([refused.exitCode, refused.stderr]).toEqual([1, expect.stringContaining('shareWith')]);
  expect(existsSync(join(clone.folder, '.squad'))).toBe(false);

  source.commit('main', { '.github/squad-tower.yml': 'subscriptions: { shareWith: [acme/shop] }' });
  expect((await tower(['skills', 'add', 'acme/platform', 'review'], options)).stdout).toContain('opens a pull request');
  expect(recordIn(clone.folder)).toEqual({ version: 1, repository: 'acme/platform', path: FOLDER, commit });
});
