import { existsSync, mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { withMirror } from '../../../src/platform/git/mirror.js';
import { git, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

function age(path: string, days: number) {
  const then = new Date(Date.now() - days * 24 * 3_600_000);
  utimesSync(path, then, then);
}

it('drops mirrors that were unused for four weeks, and nothing else', async () => {
  const cache = scratchFolder();
  const open = (url: string) => withMirror({ url }, cache, async (mirror) => mirror.git.folder);
  const origin = () => TestRepository.create(scratchFolder()).folder;
  const url = origin();
  const [unused, recent, reused] = [await open(origin()), await open(origin()), await open(url)];
  const [abandoned, foreign] = [`${recent}.new-abc123`, join(cache, 'mirrors-v1', 'notes')];
  for (const folder of [abandoned, foreign]) mkdirSync(folder);
  for (const folder of [unused, reused, abandoned, foreign]) age(folder, 29);
  age(recent, 27);
  age(join(cache, 'mirrors-v1.checked'), 2);
  await open(url);
  expect([unused, abandoned, recent, reused, foreign].filter((path) => existsSync(path))).toEqual([
    recent,
    reused,
    foreign,
  ]);
});

it('keeps the head of a fork only while its pull request is open', async () => {
  const { repo, run } = await useShop();
  const cacheFolder = scratchFolder();
  for (const head of ['one', 'two']) repo.openPull({ head, fork: { edits: { [head]: 'new\n' } } });
  const folder = await withMirror({ url: repo.cloneUrl }, cacheFolder, async (mirror) => mirror.git.folder);
  const headsAfterRun = async () => {
    await run({ cacheFolder, dryRun: true });
    return git(folder, 'for-each-ref', '--format=%(refname)', 'refs/pull').split('\n');
  };
  expect(await headsAfterRun()).toEqual(['refs/pull/1/head', 'refs/pull/2/head']);
  repo.closePull(1);
  expect(await headsAfterRun()).toEqual(['refs/pull/2/head']);
});
