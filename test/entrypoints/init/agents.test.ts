import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { tower } from '../../support/cli.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const SERVER = { type: 'stdio', command: 'squad-tower', args: ['mcp'] };

test('init --agents adds the server beside existing ones, keeps comments, and changes nothing the second time', async () => {
  const cwd = scratchFolder({
    '.vscode/mcp.json':
      '\ufeff{\r\n\t// Ours\r\n\t"servers": {\r\n\t\t"db": { "command": "db" },\r\n\t},\r\n\t"inputs": []\r\n}\r\n',
  });
  const read = (path: string) => readFileSync(join(cwd, path), 'utf8');
  expect((await tower(['init', '--agents', '--dry-run'], { cwd })).exitCode).toBe(0);
  expect(existsSync(join(cwd, '.mcp.json'))).toBe(false);

  expect((await tower(['init', '--agents'], { cwd })).stdout).toContain('Added to .vscode/mcp.json');
  expect(JSON.parse(read('.mcp.json'))).toEqual({ mcpServers: { 'squad-tower': SERVER } });
  expect(parse(read('.vscode/mcp.json').slice(1))).toEqual({
    servers: { db: { command: 'db' }, 'squad-tower': SERVER },
    inputs: [],
  });
  expect(read('.vscode/mcp.json')).toContain('\ufeff{\r\n\t// Ours\r\n');
  expect(read('.github/skills/squad-tower/SKILL.md')).toContain('call `who`');
  const { files } = JSON.parse((await tower(['init', '--agents', '--json'], { cwd })).stdout);
  expect(files.map(({ status }: { status: string }) => status)).toEqual([...Array(9).fill('kept'), 'skipped']);
});

test('init --agents keeps what the hook files, AGENTS.md and a pre-push hook hold', async () => {
  const theirs = { matcher: 'Bash', hooks: [{ type: 'command', command: 'audit' }] };
  const before = {
    '.claude/settings.json': JSON.stringify({ model: 'large', hooks: { PreToolUse: [theirs], Stop: [] } }),
    '.codex/config.toml': '# Ours\n[mcp_servers.db]\ncommand = "db"',
    'AGENTS.md': '\ufeff# Rules\r\n\r\nUse tabs.',
    '.hooks/pre-push': '#!/bin/sh\nmake test\n',
  };
  const repository = TestRepository.create(scratchFolder(), before);
  repository.git('config', 'core.hooksPath', '.hooks');
  const cwd = repository.folder;
  const read = (path: string) => readFileSync(join(cwd, path), 'utf8');
  expect((await tower(['init', '--agents'], { cwd })).stdout).toContain('Kept .hooks/pre-push: it is your own');

  const ours = (agent: string) => ({ hooks: [{ command: expect.stringContaining(`squad-tower hook ${agent}`) }] });
  expect(JSON.parse(read('.claude/settings.json'))).toMatchObject({
    model: 'large',
    hooks: { PreToolUse: [theirs, ours('claude')], Stop: [] },
  });
  expect(JSON.parse(read('.codex/hooks.json'))).toMatchObject({ hooks: { PreToolUse: [ours('codex')] } });
  expect(parseToml(read('.codex/config.toml'))).toMatchObject({
    mcp_servers: { db: { command: 'db' }, 'squad-tower': { command: 'squad-tower', args: ['mcp'] } },
  });
  expect(read('AGENTS.md')).toMatch(/^\ufeff# Rules\r\n\r\nUse tabs\.\r\n\r\n.*next --claim/s);
  expect(read('AGENTS.md')).not.toMatch(/[^\r]\n/);
  expect(read('.hooks/pre-push')).toBe(before['.hooks/pre-push']);

  repository.commit({});
  await tower(['init', '--agents'], { cwd });
  expect(repository.git('status', '--porcelain')).toBe('');

  repository.git('config', 'core.hooksPath', scratchFolder());
  expect((await tower(['init', '--agents'], { cwd })).stdout).toContain('may serve other repositories');
});

test.each([
  ['.vscode/mcp.json', '{\n"servers": {', 'line 2 is not valid JSON'],
  ['.vscode/mcp.json', '{ "servers": [] }', 'an object under "servers"'],
  ['.claude/settings.json', '{ "hooks": { "PreToolUse": {} } }', 'an array under "hooks.PreToolUse"'],
  ['.codex/config.toml', '\nmodel = ', 'line 2 is not valid TOML'],
  ['.codex/config.toml', 'mcp_servers = { db = { command = "db" } }', 'give each server a [mcp_servers.NAME] table'],
])('a broken %s (%j) is named, and nothing is written', async (path, text, message) => {
  const cwd = scratchFolder({ [path]: text });
  expect(await tower(['init', '--agents'], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
  expect(existsSync(join(cwd, '.mcp.json'))).toBe(false);
});
