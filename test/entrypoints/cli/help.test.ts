import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { expect, it } from 'vitest';
import { examplesOf } from '../../../src/entrypoints/cli/shared/define.js';
import { createProgram } from '../../../src/entrypoints/cli/program.js';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';

const below = (command: Command): Command[] => command.commands.flatMap((child) => [child, ...below(child)]);
const pathOf = (command: Command): string =>
  command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
const commands = below(createProgram()).map((command) => [pathOf(command), command] as const);

/** The real parser, with every action replaced. Resolves to the command that would have run. */
async function parse(args: string[]) {
  const program = createProgram();
  let ran = '';
  for (const command of [program, ...below(program)]) {
    command.configureOutput({ writeErr() {} });
    if (command.commands.length > 0 && command.name() !== 'sweep') continue;
    command.action(() => {
      ran = pathOf(command);
    });
  }
  await program.parseAsync(args, { from: 'user' });
  return ran;
}

function callsIn(example: string) {
  return Array.from(example.matchAll(/squad-tower((?: (?:"[^"]*"|[^\s"|<>&]+))*)/g), ([, rest = '']) =>
    Array.from(rest.matchAll(/"([^"]*)"|\S+/g), ([word, quoted]) => quoted ?? word),
  );
}

it.each(commands)('%s has examples, and they parse', async (path, command) => {
  const ran = await Promise.all(examplesOf(command).flatMap(callsIn).map(parse));
  expect(ran.filter((name) => name.startsWith(path))).not.toEqual([]);
});

it.each(commands)('%s is suggested for a typo', async (path, command) => {
  await expect(parse(`${path}x`.split(' ').slice(1))).rejects.toThrow(new RegExp(`Did you mean .*${command.name()}`));
});

it.each([
  ['scna', 'scan'],
  ['scan --chek', '--check'],
  ['squads --jsno', '--json'],
  ['squads --json lst', 'list'],
  ['requests wiat ID --timeout 5', 'wait'],
])('"%s" exits with 2 and suggests %s', async (line, meant) => {
  const { exitCode, stdout, stderr } = await tower(line.split(' '));
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
  expect(stderr).toContain(`Did you mean ${meant}?`);
});

it.each(['-C absent subsquads list', 'subsquads -C absent list', 'subsquads list -C absent'])(
  'reads -C in "%s"',
  async (line) => {
    expect((await tower(line.split(' '))).stderr).toMatch(/absent is not a folder/);
  },
);

it('groups help by task, fits a narrow screen, and sends no colour down a pipe', async () => {
  const { stdout } = await tower(['--help'], { env: { COLUMNS: '40' } });
  expect(stdout).toMatch(/Get started:\n {2}scan /);
  expect(stdout.split('\n').filter((line) => line.length > 40 || line.includes('\u001b'))).toEqual([]);
});

it('loads only light packages for --help', async () => {
  const folder = scratchFolder();
  const hooks = `import { writeSync } from 'node:fs';
    export function load(url, context, next) { writeSync(2, url + '\\n'); return next(url, context); }`;
  writeFileSync(join(folder, 'hooks.mjs'), hooks);
  writeFileSync(join(folder, 'trace.mjs'), "(await import('node:module')).register('./hooks.mjs', import.meta.url);");
  const env = { NODE_OPTIONS: `--import=${pathToFileURL(join(folder, 'trace.mjs')).href}` };
  const { stderr } = await tower(['--help'], { env });
  const packages = new Set(stderr.match(/(?<=node_modules\/)[^/]+/g));
  expect(packages).toEqual(new Set(['commander', 'fastest-levenshtein']));
  expect(stderr).not.toContain('/cli/run/');
});

it('shows the help of a command below another', async () => {
  expect((await tower(['help', 'tasks', 'add'])).stdout).toMatch(/^Usage: squad-tower tasks add /);
});

it.each(['-Very urgent', '-Check this', '--version'])("takes %s for a flag's value", async (value) => {
  const { exitCode, stderr } = await tower(['tasks', 'add', '--priority', value, '--', 'true']);
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(`'${value}' is invalid`) });
});

it('has no flag that takes a value in one command and none in another', () => {
  const options = commands.flatMap(([, command]) => command.options);
  const valued = new Set(options.filter(({ required }) => required).map(({ long }) => long));
  expect(options.filter(({ required, long }) => !required && valued.has(long)).map(({ long }) => long)).toEqual([]);
});
