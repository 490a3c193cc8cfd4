import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { tower } from '../../support/cli.js';
import { offlineCopilot } from '../../support/copilot.js';
import { claim, installed, shop, worktreeOf } from './fixture.js';

async function work(cwd: string, calls: { tool: string; input: object }[], path: string[]) {
  await tower(['init', '--agents'], { cwd });
  const { env, model } = await offlineCopilot([...calls.map((call) => ({ call })), { say: 'Done' }]);
  const flags = ['--trust-folder', '--allow-tool=write', '--disable-mcp-server=squad-tower'];
  const PATH = [...path, env.PATH].join(delimiter);
  await execa('copilot', flags, { cwd, env: { ...env, PATH }, extendEnv: false, input: 'Work' });
  return model.requests
    .at(-1)
    ?.messages.map(({ text }) => text)
    .join('\n');
}

const create = (path: string) => ({ tool: 'create', input: { path, file_text: 'new\n' } });

test('the real Copilot CLI is stopped and warned by the hook that init installs', async () => {
  const repository = shop();
  const at = (path: string) => join(repository.folder, path);
  repository.branch('ui/other', { 'ui/shared.ts': 'theirs\n' });
  await claim(worktreeOf(repository), 'second', 'ui/menu.ts');
  const calls = [
    { tool: 'edit', input: { path: at('api/b.ts'), old_str: 'b', new_str: 'c' } },
    create(at('ui/menu.ts')),
    create(at('ui/shared.ts')),
  ];
  const heard = await work(repository.folder, calls, [installed()]);
  expect(readFileSync(at('api/b.ts'), 'utf8')).toBe('b\n');
  expect([existsSync(at('ui/menu.ts')), existsSync(at('ui/shared.ts'))]).toEqual([false, true]);
  expect(heard).toMatch(/is out of lane.*claimed by "second".*not yet landed, on "ui\/other"/s);
});

test('the real Copilot CLI can still edit where squad-tower is not installed', async () => {
  const { folder } = shop();
  const heard = await work(folder, [create(join(folder, 'ui/new.ts'))], []);
  expect(existsSync(join(folder, 'ui/new.ts'))).toBe(true);
  expect(heard).toContain('this edit was not checked');
});
