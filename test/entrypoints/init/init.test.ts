import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { initialise } from '../../../src/entrypoints/init/init.js';
import { tower } from '../../support/cli.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const members = { 'apps/web/package.json': '{}', 'apps/old/package.json': '{}', 'apps/notes/a.md': '' };

async function proposed(files: Record<string, string>) {
  const { teams } = await initialise(scratchFolder(files), { dryRun: true });
  return Object.fromEntries(teams.map(({ name, folders }) => [name, folders]));
}

it.each<Record<string, string>>([
  { 'package.json': '{"workspaces": ["./apps/*", "!apps/old"]}' },
  { 'package.json': '{"workspaces": {"packages": ["apps/web/"]}}' },
  { 'pnpm-workspace.yaml': 'packages:\n  - .\n  - apps/**\n  - "!**/old/**"\n' },
  { 'Cargo.toml': '[workspace]\r\nmembers = [\r\n  "apps/*", # all\r\n]\r\n', 'apps/web/Cargo.toml': '' },
  { 'go.work': 'go 1.22\nuse (\n  ./apps/web // site\n)\n', 'apps/web/go.mod': '' },
])('proposes workspace members from %j', async (files) => {
  expect(await proposed({ ...members, ...files })).toEqual({ web: ['apps/web'] });
});

it('tells members of one name apart', async () => {
  const files = { 'package.json': '{"workspaces": ["*/ui"]}', 'a/ui/package.json': '{}', 'b/ui/package.json': '{}' };
  expect(await proposed(files)).toEqual({ 'a-ui': ['a/ui'], 'b-ui': ['b/ui'] });
});

it('proposes owners from CODEOWNERS, where the last rule wins', async () => {
  const rules = [
    '# owners',
    '* @acme/all',
    'apps/ @acme/Apps',
    '/apps/web/ @maintainer @acme/web # site',
    '*.md @writer',
  ];
  expect(await proposed({ ...members, '.github/CODEOWNERS': rules.join('\r\n') })).toEqual({
    apps: ['apps', '!apps/web', '!**/*.md'],
    web: ['apps/web'],
    writer: ['**/*.md'],
  });
});

it('keeps docs/* in CODEOWNERS from the subfolders', async () => {
  const files = { 'docs/a.md': '', 'docs/api/b.md': '', 'docs/old/c.md': '' };
  expect(await proposed({ ...files, CODEOWNERS: 'docs/* @acme/docs' })).toEqual({ docs: ['docs/*', '!docs/*/*'] });
  expect(await proposed({ ...files, CODEOWNERS: 'docs/* @acme/docs\ndocs/api/ @acme/docs' })).toEqual({
    docs: ['docs/*', 'docs/api', '!docs/old'],
  });
});

it('prefers GitHub teams in CODEOWNERS to workspaces, and workspaces to people in CODEOWNERS', async () => {
  const files = { ...members, 'package.json': '{"workspaces":["apps/web"]}' };
  expect(await proposed({ ...files, CODEOWNERS: '/apps/old/ @acme/legacy' })).toEqual({ legacy: ['apps/old'] });
  expect(await proposed({ ...files, CODEOWNERS: '* @acme/all\n/apps/old/ @writer' })).toEqual({ web: ['apps/web'] });
});

it('proposes the teams that dev containers name, spelled as they are there', async () => {
  const files = {
    ...members,
    'apps/old/web/a.ts': '',
    CODEOWNERS: '/apps/old/ @acme/legacy',
    '.devcontainer/a/devcontainer.json': '\ufeff// Ours\r\n{ "containerEnv": { "SQUAD_TEAM": "Web Team", }, }',
    '.devcontainer/b/devcontainer.json': '{ "containerEnv": {}, "remoteEnv": { "SQUAD_TEAM": "legacy-team" } }',
    '.devcontainer/c/devcontainer.json': '{ "containerEnv": { "SQUAD_TEAM": "${localEnv:TEAM}" } }',
    '.devcontainer/d/devcontainer.json': 'not JSON',
    '.devcontainer.json': '{ "containerEnv": { "SQUAD_TEAM": "cloud" } }',
  };
  expect(await proposed(files)).toEqual({ 'Web Team': ['apps/web'], 'legacy-team': ['apps/old'], cloud: [] });
});

it('falls back on top-level folders', async () => {
  expect(await proposed({ ...members, '.vscode/a': '', 'README.md': '' })).toEqual({ apps: ['apps'] });
});

it('writes valid files at the root from a subfolder, and overwrites nothing', async () => {
  const repository = TestRepository.create(scratchFolder(), {
    ...members,
    'package.json': '{"workspaces":["apps/*"]}',
  });
  const cwd = join(repository.folder, 'apps');
  expect((await tower(['init'], { cwd })).stdout).toContain('Created .squad/workstreams.json: 2 teams from workspaces');
  expect(readFileSync(join(repository.folder, '.github/squad-tower.yml'), 'utf8')).toContain('mode: advisory');
  expect((await tower(['validate'], { cwd })).stdout).toContain('2 teams, no problems.');
  repository.commit({ '.github/squad-tower.yml': '# mine\n' });
  expect((await tower(['init'], { cwd })).exitCode).toBe(0);
  expect(repository.git('status', '--porcelain')).toBe('');
});

it('does not displace the teams in streams.json', async () => {
  const folder = scratchFolder({ ...members, '.squad/streams.json': '{"streams": []}' });
  await initialise(folder, {});
  expect(readdirSync(join(folder, '.squad'))).toEqual(['streams.json']);
});

it('writes nothing in a dry run, or when its input is bad', async () => {
  const folder = scratchFolder({ 'package.json': '{', 'src/a': '' });
  await expect(initialise(folder, {})).rejects.toThrow('package.json:1: not valid JSON');
  await expect(initialise(folder, { from: 'codeowners' })).rejects.toThrow('found no teams in CODEOWNERS');
  await initialise(folder, { from: 'folders', dryRun: true });
  expect(readdirSync(folder).sort()).toEqual(['package.json', 'src']);
});

it('says what to do next, and warns outside a clone', async () => {
  const empty = await tower(['init']);
  expect(empty.stdout).toContain('Next: list your teams in .squad/workstreams.json');
  expect(empty.stderr).toContain('is not the top of a git clone');

  const cwd = TestRepository.create(scratchFolder(), members).folder;
  const first = await tower(['init', '--action', 'acme/tower@v1'], { cwd });
  expect(first).toMatchObject({ stdout: expect.stringContaining('Next: edit the teams'), stderr: '' });
  const { stdout } = await tower(['init', '--action', 'acme/tower@v2'], { cwd });
  expect(stdout).toContain('to run acme/tower@v2, change its "uses" line');
  expect(stdout).not.toContain('Next:');
});
