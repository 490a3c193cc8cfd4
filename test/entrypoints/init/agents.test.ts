import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { tower } from '../../support/cli.js';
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
  expect(parse(read('.vscode/mcp.json'))).toEqual({
    servers: { db: { command: 'db' }, 'squad-tower': SERVER },
    inputs: [],
  });
  expect(read('.vscode/mcp.json')).toContain('\t// Ours\r\n');
  expect(read('.github/skills/squad-tower/SKILL.md')).toContain('call `who`');
  const { files } = JSON.parse((await tower(['init', '--agents', '--json'], { cwd })).stdout);
  expect(files.map(({ status }: { status: string }) => status)).toEqual(['kept', 'kept', 'kept', 'kept']);
});

test.each([
  ['{\n"servers": {', 'line 2 is not valid JSON'],
  ['{ "servers": [] }', 'an object under "servers"'],
])('a broken settings file (%j) is named, and nothing is written', async (text, message) => {
  const cwd = scratchFolder({ '.vscode/mcp.json': text });
  expect(await tower(['init', '--agents'], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
  expect(existsSync(join(cwd, '.mcp.json'))).toBe(false);
});
