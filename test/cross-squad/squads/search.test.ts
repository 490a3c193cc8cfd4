import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { visitSquads } from '../../../src/cross-squad/squads/every-squad.js';
import { indexOf } from '../../../src/cross-squad/squads/text-index.js';
import { connect } from '../../entrypoints/mcp/connect.js';
import { tower } from '../../support/cli.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const TEXTS = [
  'Security policies',
  'Deployment keys',
  'Authentication',
  'City caches',
  'CI in app.config',
  '認証の方針',
  'Work on 2026-03-01',
  'C++ retries',
];
const find = indexOf(TEXTS, (text) => [text, '']);

test.each([
  ['security policy', 0],
  ['What is our POLICY?', 0],
  ['deploy', 1],
  ['key', 1],
  ['auth', 2],
  ['authentica', 2],
  ['caching', 3],
  ['ci', 4],
  ['config', 4],
  ['認証', 5],
  ['work', 6],
  ['2026-03-01', 6],
  ['c++', 7],
  ['retry', 7],
])('"%s" finds one text', (words, index) => expect(find(words)).toEqual([TEXTS[index]]));

test('more words and words in a title come first', () => {
  const items: [string, string][] = [
    ['Notes', 'token'],
    ['Token', 'notes'],
    ['Other', 'token expiry'],
    ['Else', ''],
  ];
  const ranked = indexOf(items, (item) => item);
  expect(ranked('token expiry').map(([title]) => title)).toEqual(['Other', 'Token', 'Notes']);
  expect([ranked('token expiry', 'every'), ranked('*(')]).toEqual([[items[2]], []]);
});

function registry(squads: Record<string, string>) {
  const entries = Object.entries(squads).map(([name, path]) => ({ name, path }));
  return { SQUAD_TOWER_REGISTRY: join(scratchFolder({ 'mine.json': JSON.stringify(entries) }), 'mine.json') };
}

test('searches folders and remotes from anywhere, and over HTTP only what the repository lists', async () => {
  const remote = TestRepository.create(scratchFolder(), {
    '.copilot/skills/audit/SKILL.md': '\uFEFF---\r\ndescription: Checks a security policy\r\n---\r\n# Audit\r\n',
  });
  const infra = scratchFolder({
    '.ai-team/team.md': '## Members\n| Name | Role |\n|-|-|\n| Vault | Security |\n',
    '.ai-team/routing.md': '| Work Type | Route To |\n|-|-|\n| Policies | Vault |\n',
    '.ai-team/decisions.md': '### 2026-01-01: Security policy\nAgreed.\nThe policy is strict.\n### Queues\nYes.\n',
    '.ai-team/skills/broken/SKILL.md': 'x'.repeat(1_100_000),
  });
  const env = registry({ gone: join(infra, 'gone'), infra, web: pathToFileURL(remote.folder).href });
  const cwd = scratchFolder();
  const { stdout, stderr, exitCode } = await tower(['search', 'security', 'policy', '--json'], { cwd, env });
  const { matches } = JSON.parse(stdout);
  expect([exitCode, matches.length, stderr]).toEqual([
    0,
    4,
    expect.stringMatching(/broken.*1 MB[^]*gone was not searched/),
  ]);
  expect(matches[0]).toMatchObject({ squad: 'infra', kind: 'decision', excerpt: 'The policy is strict.' });
  expect(matches.map(({ kind, path }: Record<string, string>) => `${kind} ${path}`).sort()).toEqual([
    'decision .ai-team/decisions.md',
    'member .ai-team/team.md',
    'route .ai-team/routing.md',
    'skill .copilot/skills/audit/SKILL.md',
  ]);
  const { call } = await connect('http', infra, env);
  const { data } = await call('search', { words: 'security policy' });
  expect([data.total, data.unread]).toEqual([3, []]);
}, 30_000);

test('a squad that throws or stays silent stops no other', async () => {
  const env = registry({ a: scratchFolder(), b: scratchFolder(), c: scratchFolder() });
  const home = { cwd: scratchFolder(), env, cacheFolder: scratchFolder() };
  const visit = async ({ name }: { name: string }) => {
    if (name === 'a') throw new Error('broken');
    return name === 'b' ? new Promise(() => {}) : name;
  };
  expect(await visitSquads(home, visit, { timeoutMs: 1 })).toMatchObject({
    visited: [{ value: 'c' }],
    failed: [{ reason: 'broken' }, { reason: expect.stringContaining('no answer') }],
  });
});
