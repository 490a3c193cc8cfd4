import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkFormat, secretsIn } from '../../../src/cross-squad/skills/check.js';
import { tower } from '../../support/cli.js';
import { useFakeGitHub } from '../../support/github/use.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const MARKETPLACE = '.claude-plugin/marketplace.json';
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const skill = (name, description, body = '') => `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;
const repository = (files) => TestRepository.create(scratchFolder(), files);

async function skills(args, options) {
  const { exitCode, stdout, stderr } = await tower(['skills', ...args, '--json'], options);
  return { exitCode, stdout, stderr, ...JSON.parse(stdout || '{}') };
}

test("search reads squads and our, Squad's and Claude Code's catalogues, and names what it cannot read", async () => {
  const squad = repository({
    '.squad/skills/charts/SKILL.md': skill('charts', 'Draw charts'),
    'templates/helm/SKILL.md': skill('helm', 'Not one of its skills'),
  });
  const plugins = [7, { name: 'helm-kit', source: { source: 'github', repo: 'acme/kit' } }];
  const claude = repository({
    [MARKETPLACE]: JSON.stringify({ plugins }),
    'plugins/ops/skills/helm-review/SKILL.md': skill('helm-review', 'Review a chart'),
  });
  claude.git('tag', 'v1');
  claude.commit({ 'skills/helm-next/SKILL.md': skill('helm-next', 'Not released') });
  const squads = repository({ 'old/SKILL.md': '# Rolling back Helm\n', 'tea/SKILL.md': skill('tea', 'Brew') });
  const extraKnownMarketplaces = {
    ops: { source: { source: 'git', url: `file://${claude.folder}`, ref: 'v1' } },
    blank: { source: null },
    packed: { source: { source: 'npm', package: 'packed' } },
  };
  const { folder: cwd } = repository({
    '.github/squad-tower.yml': `skills: { catalogues: ['file://${scratchFolder()}/gone'] }`,
    '.squad/squad-registry.json': JSON.stringify([{ name: 'design', path: squad.folder }]),
    '.squad/plugins/marketplaces.json': `\uFEFF${JSON.stringify({ marketplaces: [{ name: 'misc', source: squads.folder }] })}`,
    '.claude/settings.json': JSON.stringify({ extraKnownMarketplaces }),
  });
  const found = await skills(['search', 'helm', 'charts'], { cwd });
  expect(found.skills).toEqual([
    { squad: 'ops', name: 'helm-review', path: 'plugins/ops/skills/helm-review', description: 'Review a chart' },
    { squad: 'design', name: 'charts', path: '.squad/skills/charts', description: 'Draw charts' },
    { squad: 'misc', name: 'old', path: 'old', description: null },
  ]);
  expect(found.plugins).toMatchObject([{ squad: 'ops', name: 'helm-kit', repository: 'acme/kit' }]);
  expect([found.exitCode, found.stderr]).toEqual([
    0,
    expect.stringMatching(/packed is left out.*gone was not searched/s),
  ]);
  expect((await skills(['add', 'ops', 'helm-review'], { cwd })).folder).toBe('.squad/skills/helm-review');
});

test('update shows the diff first, takes the version that was read, and keeps edits and line ends', async () => {
  const text = (first, last) => skill('helm', 'Charts', `${first}\n2\n3\n4\n${last}\n`);
  const files = { 'helm/SKILL.md': text(1, 5), 'helm/both.md': 'old\n', 'helm/ref/gone.md': 'old\n' };
  const source = repository(files);
  const { folder: cwd } = repository({
    '.github/squad-tower.yml': `skills: { catalogues: ['${source.folder}'] }`,
    '.squad/skills/broken/.squad-tower-source.json': '{',
  });
  const at = (path) => join(cwd, '.squad/skills/helm', path);
  await skills(['add', source.folder, 'helm'], { cwd });
  const edited = text('mine', 5).replaceAll('\n', '\r\n');
  writeFileSync(at('SKILL.md'), edited);
  writeFileSync(at('both.md'), 'mine\n');
  expect((await skills(['outdated', 'helm', '--check'], { cwd })).exitCode).toBe(0);

  source.git('rm', '-rq', 'helm/ref');
  const read = source.commit({
    'helm/SKILL.md': text(1, 'new\u200b'),
    'helm/both.md': 'theirs\0\n',
    'helm/ref': 'file\n',
  });
  const outdated = await skills(['outdated'], { cwd });
  expect([outdated.exitCode, ...outdated.skills.map(({ status }) => status)]).toEqual([1, 'failed', 'outdated']);
  const { stdout } = await tower(['skills', 'update', 'helm'], { cwd });
  expect(stdout).toMatch(/-5\n\+new\\u\{200b\}.*Kept as you have it: both.md.*\+theirs/s);
  expect(stdout).toContain(`--apply --to ${read.slice(0, 12)}`);
  expect(readFileSync(at('SKILL.md'), 'utf8')).toBe(edited);

  source.commit({ 'helm/unread.md': 'later\n' });
  const applied = await skills(['update', 'helm', '--apply', '--to', read], { cwd });
  expect(applied.skills).toMatchObject([{ status: 'updated', to: read, kept: ['both.md'] }]);
  expect(['SKILL.md', 'both.md', 'ref'].map((path) => readFileSync(at(path), 'utf8'))).toEqual([
    text('mine', 'new\u200b').replaceAll('\n', '\r\n'),
    'mine\n',
    'file\n',
  ]);
  expect(existsSync(at('unread.md'))).toBe(false);
  expect(JSON.parse(readFileSync(at('.squad-tower-source.json'), 'utf8')).commit).toBe(read);
});

test('publish refuses a secret and a private source, and then opens one pull request', async () => {
  const hub = await useFakeGitHub();
  const catalogue = hub.createRepository('acme/skills');
  catalogue.commit('main', { [MARKETPLACE]: '{\n  "plugins": []\n}\n' });
  const git = (args) => execFileSync('git', ['-C', catalogue.gitDir, ...args], { encoding: 'utf8' }).trim();
  const shop = hub.createRepository('acme/shop', { private: true });
  shop.commit('main', { 'README.md': 'Shop\n' });
  const clone = repository({
    '.gitignore': '.env\n',
    '.github/squad-tower.yml': 'skills: { catalogues: [acme/skills] }',
    '.squad/skills/helm/SKILL.md': skill('helm', 'Charts', `Use ${TOKEN}\n`),
  });
  clone.git('remote', 'add', 'origin', shop.cloneUrl);
  writeFileSync(join(clone.folder, '.squad/skills/helm/.env'), TOKEN);
  const options = { cwd: clone.folder, env: { GITHUB_API_URL: hub.url, GITHUB_TOKEN: hub.tokenFor() } };
  const publish = (...flags) => skills(['publish', 'helm', ...flags], options);
  const refused = await publish('--apply');
  expect(refused).toMatchObject({ exitCode: 1, problems: [{ file: '.squad/skills/helm/SKILL.md', line: 5 }] });
  expect(refused.stdout + refused.stderr).not.toContain(TOKEN);

  clone.commit({ '.squad/skills/helm/SKILL.md': skill('helm', 'Charts') });
  expect((await publish('--apply')).stderr).toContain('shareWith');
  shop.commit('main', { '.github/squad-tower.yml': 'subscriptions: { shareWith: [acme/skills] }' });
  const ready = await publish();
  expect(ready).toMatchObject({ status: 'ready', leftOut: ['.env'], diff: expect.stringContaining('+name: helm') });
  expect(git(['for-each-ref', 'refs/heads/tower'])).toBe('');

  const first = await publish('--apply');
  expect(first.pullRequest).toMatch(/acme\/skills\/pull\/1$/);
  clone.commit({ '.squad/skills/helm/more.md': 'More\n' });
  expect((await publish('--apply')).pullRequest).toBe(first.pullRequest);
  expect(git(['diff', '--name-only', 'main', first.branch]).split('\n')).toEqual([
    MARKETPLACE,
    'skills/helm/SKILL.md',
    'skills/helm/more.md',
  ]);
  expect(JSON.parse(git(['show', `${first.branch}:${MARKETPLACE}`])).plugins).toEqual([
    { name: 'helm', description: 'Charts', source: './', strict: false, skills: ['./skills/helm'] },
  ]);
});

test.each([
  [`\uFEFF${skill('helm', 'Charts').replaceAll('\n', '\r\n')}`, []],
  [skill('helm', 'Charts\nconfidence: high'), ['warning']],
  [skill('Helm', 'Charts'), ['error 2']],
  [skill('other', 'Charts'), ['error 2']],
  [skill('helm', 'a'.repeat(1025)), ['error 3']],
  [skill('helm', 'Use when: charts'), ['error 3']],
  ['# Helm\n', ['error 1']],
])('the format check, case %#', async (text, expected) => {
  const { problems } = await checkFormat('skills/helm', Buffer.from(text));
  expect(problems.map(({ severity, line = '' }) => `${severity} ${line}`.trim())).toEqual(expected);
});

test('secrets are told from stand-ins', () => {
  const count = (text) =>
    secretsIn('a', Buffer.from(text), { MY_TOKEN: 'from-the-shell', PASSWORD: 'postgres' }).length;
  const secrets = [
    Buffer.from(TOKEN, 'utf16le'),
    'https://me:hunter2@host/',
    'from-the-shell',
    `api_key: ${'q7'.repeat(9)}`,
    `SECRET_KEY=${'q7'.repeat(9)}`,
    'DB_PASSWORD=Tr0ub4dor&3abc!',
    ...['sk_live_', 'AIza', 'hf_', 'hooks.slack.com/services/T01/B01/'].map((start) => start + 'q7'.repeat(18)),
  ];
  const standIns = [
    'Authorization: Bearer $TOKEN',
    'password = base64decode(input)',
    'password: $DATABASE_2_PASSWORD',
    'postgres://me:password@host/',
    `ghp_${'x'.repeat(36)}`,
    `${TOKEN} # gitleaks:allow`,
  ];
  expect([secrets.map(count), standIns.map(count)]).toEqual([secrets.map(() => 1), standIns.map(() => 0)]);
});
