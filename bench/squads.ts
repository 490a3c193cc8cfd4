/** `npm run bench -- squads [COUNT]`: the built command lists and searches clones that each have a remote on disk. */
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { show, wholeNumber } from './figures.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const DECISIONS = 50;

async function makeSquad(folder: string): Promise<void> {
  const cwd = join(folder, 'clone');
  mkdirSync(join(cwd, '.squad'), { recursive: true });
  writeFileSync(join(cwd, '.squad/team.md'), '## Members\n\n| Name | Role |\n|---|---|\n| Keel | Lead |\n');
  const body = 'Calls between services are retried with a growing pause. '.repeat(10);
  const log = Array.from({ length: DECISIONS }, (_, index) => `### 2026-01-01: Policy ${index}\n${body}\n`);
  writeFileSync(join(cwd, '.squad/decisions.md'), log.join(''));
  const git = (...args: string[]): Promise<unknown> => execa('git', args, { cwd });
  await git('init', '--template=', '-b', 'main');
  await git('add', '.');
  await git('-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', 'commit', '-m', 'Start');
  await git('clone', '--template=', '--bare', '.', '../remote.git');
  await git('remote', 'add', 'origin', '../remote.git');
}

export async function run(args: string[]): Promise<void> {
  const total = wholeNumber('count', args[0] ?? '200', 1, 5000);
  const root = mkdtempSync(join(tmpdir(), 'tower-squads-'));
  try {
    await makeSquad(join(root, 'hq'));
    const names = Array.from({ length: total }, (_, index) => `squad-${index}`);
    for (const name of names) cpSync(join(root, 'hq'), join(root, name), { recursive: true });
    const registry = join(root, 'registry.json');
    writeFileSync(registry, JSON.stringify(names.map((name) => ({ name, path: `${name}/clone` }))));
    const env = { PATH: process.env['PATH'], HOME: root, SQUAD_TOWER_REGISTRY: registry };
    async function time(label: string, list: string, least: number, ...command: string[]): Promise<void> {
      const options = { cwd: join(root, 'hq/clone'), env, extendEnv: false };
      const { stdout, durationMs } = await execa(process.execPath, [CLI, ...command, '--json'], options);
      const { length } = (JSON.parse(stdout) as Record<string, unknown[]>)[list] ?? [];
      if (length < least) throw new Error(`${label} gave ${length} of ${least} ${list}.`);
      show(label, `${(durationMs / 1000).toFixed(1)} s`);
    }
    await time(`List ${total} squads, cold`, 'squads', total, 'squads');
    await time(`List ${total} squads, warm`, 'squads', total, 'squads');
    await time(`Search ${total * DECISIONS} decisions`, 'searched', total, 'search', 'retry policy', '--limit', '10');
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
