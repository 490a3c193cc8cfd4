import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { activeTeam } from '../../../src/platform/squad/active-team.js';
import { folderFiles } from '../../../src/util/files.js';
import { tower } from '../../support/cli.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

const workstreams = [
  { name: 'ui-team', labelFilter: 'team:ui', folderScope: ['apps/web'], description: 'Site\u001b[2J' },
  { name: 'api-team', labelFilter: 'team:api', folderScope: ['apps/apis'] },
];
const files = { '.squad/workstreams.json': JSON.stringify({ workstreams }), 'apps/web/a': '', 'apps/api/a': '' };

it('validate exits 0 on warnings, in a subfolder of a plain folder', async () => {
  const { exitCode, stdout } = await tower(['validate', '--json'], { cwd: join(scratchFolder(files), 'apps') });
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    teams: [{ name: 'ui-team', label: 'team:ui', folders: ['apps/web'] }, { name: 'api-team' }],
    problems: [{ severity: 'warning', line: 1, message: expect.stringContaining('nearest folder is "apps/api"') }],
  });
});

it('a broken team file exits 2: validate with its JSON, the others with one line', async () => {
  const cwd = scratchFolder({ '.squad/streams.json': '{' });
  const [validate, list] = await Promise.all([tower(['validate', '--json'], { cwd }), tower(['subsquads'], { cwd })]);
  expect([validate.exitCode, list.exitCode]).toEqual([2, 2]);
  expect(JSON.parse(validate.stdout).problems[0]).toMatchObject({ severity: 'error', file: '.squad/streams.json' });
  expect(list.stderr).toBe('squad-tower: .squad/streams.json:1: not valid JSON: a closing } is missing');
});

it('activate refuses a typo, and writes the file that list and Squad read', async () => {
  const cwd = scratchFolder(files);
  const typo = await tower(['subsquads', 'activate', 'ui-taem'], { cwd });
  expect(typo).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('did you mean "ui-team"') });
  expect(existsSync(join(cwd, '.squad-workstream'))).toBe(false);

  await tower(['workstreams', 'activate', 'UI-team'], { cwd: join(cwd, 'apps') });
  expect(readFileSync(join(cwd, '.squad-workstream'), 'utf8')).toBe('ui-team\n');
  const [plain, overridden] = await Promise.all([
    tower(['streams'], { cwd }),
    tower(['subsquads', '--json'], { cwd, env: { SQUAD_TEAM: 'api-team' } }),
  ]);
  expect(plain.stdout).toContain('● active ui-team');
  expect(plain.stdout).not.toContain('\u001b');
  expect(JSON.parse(overridden.stdout)).toMatchObject({ active: 'api-team', activeSource: 'env' });
});

it('the only team is active, and an unknown name stands for a team of its own', async () => {
  const only = { name: 'a', label: 'team:a', folders: [], workflow: 'direct' };
  expect(await activeTeam([only], folderFiles(scratchFolder()), {})).toMatchObject({ team: only, source: 'config' });
  expect(
    await activeTeam([only], folderFiles(scratchFolder({ '.squad-workstream': '\uFEFFb\r\n' })), {}),
  ).toMatchObject({
    team: { name: 'b', label: 'team:b' },
    source: 'file',
    defined: false,
  });
});

it('status groups open branches by team with git alone', async () => {
  const repository = TestRepository.create(scratchFolder(), files);
  repository.branch('ui-team/menu', { 'apps/web/menu': '1' });
  repository.branch('squad/8-board', { 'apps/web/board': '1' });
  repository.git('branch', 'api-team/landed');
  const { stdout } = await tower(['subsquads', 'status', '--json'], { cwd: repository.folder });
  expect(JSON.parse(stdout)).toMatchObject({
    teams: [{ changes: [{ ref: 'ui-team/menu' }] }, { changes: [] }],
    withoutTeam: [{ ref: 'squad/8-board', guessedTeam: 'ui-team' }],
  });
});

it("status --repo adds pull requests, and finds a branch's team from its issue", async () => {
  const { hub, repo, propose } = await useShop();
  const issue = repo.openIssue({ labels: ['team:api'] }).number;
  repo.commit(`squad/${issue}-orders`, { 'server/new.ts': '1' });
  const number = propose('cart', { 'ui/new.ts': '1' }, { labels: ['team:ui'] });
  const env = { GITHUB_API_URL: hub.url, GITHUB_TOKEN: hub.tokenFor() };
  const { stdout, stderr } = await tower(['subsquads', 'status', '--repo', 'acme/shop', '--json'], { env });
  expect(JSON.parse(stdout || JSON.stringify(stderr))).toMatchObject({
    teams: [{ changes: [{ ref: 'cart', pull: { number } }] }, { changes: [{ ref: `squad/${issue}-orders` }] }],
    withoutTeam: [],
  });
  expect(hub.writes()).toEqual([]);
});
