import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import type { ScanResult } from '../src/analysis/assessment/result.js';
import { withScratchFolder } from '../src/util/scratch.js';
import { show, sum } from './figures.js';
import { commit } from './monorepo.js';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const [FILES, CHANGES] = [2000, 100];
const SHARED = 'src/types.ts';
const TYPES = ['export interface Item {', '  id: string;', '  size: number;', '}', '', 'export type Items = Item[];'];

const pathOf = (index: number): string => `src/m${index % 40}/f${index}.ts`;
const nameOf = (index: number): string => `work-${String(index).padStart(3, '0')}`;

/** Each file uses the shared types, and the file at half its number. */
function source(index: number): string[] {
  const parent = index >> 1;
  return [
    "import type { Item } from '../types.js';",
    index > 0 ? `import { step${parent} } from '../../${pathOf(parent)}';` : '',
    `export function step${index}(item: Item): number {`,
    `  return item.size + ${index > 0 ? `step${parent}(item)` : 0};`,
    '}',
    ...Array.from({ length: 8 }, (_, n) => [
      `export function extra${n}(items: Item[]): string[] {`,
      `  return items.filter((item) => item.size > ${n}).map((item) => item.id);`,
      '}',
    ]).flat(),
  ];
}

/** A changed signature, a removed export, and a name declared twice. */
function editsOf(change: number, push = 0): Map<string, string[]> {
  const index = 7 + change * 19;
  const edits = new Map([[pathOf(index), [...source(index), `export const added = ${push};`]]]);
  const alter = (at: number, from: string, to: string) =>
    edits.set(
      pathOf(at),
      source(at).map((it) => it.replace(from, to)),
    );
  const use = (at: number) =>
    edits.set(`src/use${at}.ts`, [`import { extra0 } from '../${pathOf(at)}';`, 'extra0([]);']);
  if (change === 11) alter(500, 'extra0(items: Item[]', 'extra0(items: Item[], limit: number');
  if (change === 64) use(500);
  if (change === 83) alter(900, 'extra0', 'renamed');
  if (change === 29) use(900);
  if (change === 42) edits.set(SHARED, ['export type Money = number;', ...TYPES]);
  if (change === 97) edits.set(SHARED, [...TYPES, 'export type Money = string;']);
  return edits;
}

/** The resident memory of a process and all below it, from Linux's /proc. */
function bytesOf(pid: string): number {
  try {
    const own = 1024 * Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
    const lists = readdirSync(`/proc/${pid}/task`).map((id) =>
      readFileSync(`/proc/${pid}/task/${id}/children`, 'utf8'),
    );
    return own + sum((lists.join(' ').match(/\d+/g) ?? []).map(bytesOf));
  } catch {
    return 0;
  }
}

/** `breakages`: `scan --deep` on 100 TypeScript changes with three races among them. */
export function run(): Promise<void> {
  return withScratchFolder(async (folder) => {
    const repository = join(folder, 'repository.git');
    const files = new Map(Array.from({ length: FILES }, (_, index) => [pathOf(index), source(index)])).set(
      SHARED,
      TYPES,
    );
    const changes = Array.from({ length: CHANGES }, (_, index) => commit(nameOf(index), index + 2, 1, editsOf(index)));
    const load = (input: string) =>
      execFileSync('git', ['-C', repository, 'fast-import', '--quiet', '--force'], { input });
    execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', repository]);
    load([commit('main', 1, 0, files), ...changes].join(''));

    async function scan(label: string): Promise<void> {
      const start = performance.now();
      const env = { SQUAD_TOWER_CACHE: join(folder, 'cache') };
      const child = execaNode(CLI, ['scan', repository, '--deep', '--json'], { env, nodeOptions: [] });
      let peak = 0;
      const timer = setInterval(() => (peak = Math.max(peak, bytesOf(String(child.pid)))), 100);
      const {
        breakages = [],
        unchecked,
        queue,
      }: ScanResult = JSON.parse((await child.finally(() => clearInterval(timer))).stdout);
      show(label, `${((performance.now() - start) / 1000).toFixed(1)} s, ${Math.round(peak / 2 ** 20)} MB`);
      const planted = [
        [11, 64],
        [29, 83],
        [42, 97],
      ].map((pair) => pair.map(nameOf).join());
      deepStrictEqual(
        [[...new Set(breakages.map((it) => it.changes.join()))], unchecked, queue.length],
        [planted, [], CHANGES - 3],
      );
    }
    await scan('Cold');
    await scan('Nothing changed');
    load(commit('main', 1, 0, files) + commit(nameOf(50), 500, 1, editsOf(50, 1)));
    await scan('After one push');
  });
}
