import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { forecast } from '../../../src/analysis/forecast/forecast.js';
import { rememberedLines } from '../../../src/analysis/forecast/remembered-lines.js';
import { Git } from '../../../src/platform/git/git.js';
import { lines } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { History } from './history.js';
import { replay } from './reference.js';

async function scan(history: History, cacheFolder?: string) {
  const repository = history.build();
  let merges = 0;
  const onMerge = (count: number) => (merges += count);
  const result = await forecast(repository.git, repository.base, repository.heads, { cacheFolder, onMerge });
  return { result, merges, repository };
}

/** Eight files, with three branches that collide in each. */
function crowd() {
  const files = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
  const history = new History().commit('main', Object.fromEntries(files.map((file) => [file, `${file}\n`])));
  for (const file of files) for (const n of [1, 2, 3]) history.commit(`${file}${n}`, { [file]: `${file}${n}\n` });
  return history;
}

test('merges nothing when nothing changed, and only what a push can have changed', async () => {
  const [history, cache] = [crowd(), scratchFolder()];
  const cold = await scan(history, cache);
  expect(cold.merges).toBeGreaterThanOrEqual(24);
  expect(await scan(history, cache)).toMatchObject({ result: cold.result, merges: 0 });
  // Its two pairs.
  expect((await scan(history.commit('a1', { a: 'again\n' }), cache)).merges).toBe(2);
  expect((await scan(history.commit('main', { other: 'new\n' }), cache)).merges).toBe(0);
});

test('rebuilds a damaged cache', async () => {
  const cache = scratchFolder();
  const { result, merges } = await scan(crowd(), cache);
  for (const name of readdirSync(join(cache, 'forecast'))) writeFileSync(join(cache, 'forecast', name), 'v1 x\n[');
  expect(await scan(crowd(), cache)).toMatchObject({ result, merges });
  expect((await scan(crowd(), cache)).merges).toBe(0);
});

test('equals a cold forecast after each of a sequence of pushes', async () => {
  const ref = fc.constantFrom('main', 'p', 'q', 'r', 's', 't');
  const push = fc.noBias(fc.tuple(ref, fc.constantFrom('d/x', 'd/x', 'y'), fc.nat(19), fc.nat(7)));
  const history = new History().commit('main', { 'd/x': lines(20), y: lines(21) });
  const cache = scratchFolder();
  for (const [turn, [branch, path, line, kind]] of fc.sample(push, { seed: 1, numRuns: 24 }).entries()) {
    const text = history.treeOf(branch)[path] ?? history.treeOf('main')[path];
    const edited = (typeof text === 'string' ? text : '').split('\n').toSpliced(line, 1, `push ${turn}`).join('\n');
    history.commit(branch, { [path]: edited, ...(kind === 0 && { [`d/new${turn % 2}`]: `${turn}\n` }) });
    if (turn % 2 === 0) continue;
    const { result, repository } = await scan(history, cache);
    expect(result).toEqual(await forecast(repository.git, repository.base, repository.heads));
    expect(replay(repository.folder, repository.base, result.landingOrder.map(repository.sha))).toBeDefined();
  }
});

test('finds the lines of a conflict once', async () => {
  const { git, base, sha } = crowd().build();
  const [questions, cache] = [[{ base, other: sha('a2'), paths: ['a'] }], scratchFolder()];
  const expected = [new Map([['a', [{ start: 1, end: 1 }]]])];
  expect(await rememberedLines(git, sha('a1'), questions, cache)).toEqual(expected);
  const spawn = vi.spyOn(Git.prototype, 'spawn');
  expect(await rememberedLines(git, sha('a1'), questions, cache)).toEqual(expected);
  expect(spawn).not.toHaveBeenCalled();
  spawn.mockRestore();
});
