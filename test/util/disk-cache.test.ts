import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DiskCache, type DiskCacheOptions } from '../../src/util/disk-cache.js';
import { scratchFolder } from '../support/scratch.js';

/** The keys that had to be computed. */
async function computed(options: Partial<DiskCacheOptions> & { folder: string }, keys: string[], group = 'group') {
  let asked: string[] = [];
  const values = await new DiskCache<string>({ version: 1, ...options }).remember(group, keys, async (missing) => {
    asked = missing;
    return missing.map((key): [string, string] => [key, `value\n${key}`]);
  });
  expect(values).toEqual(new Map(keys.map((key) => [key, `value\n${key}`])));
  return asked;
}

it('computes only what it does not know, for each version', async () => {
  const folder = scratchFolder();
  expect(await computed({ folder }, ['a', 'b', 'a'])).toEqual(['a', 'b']);
  expect(await computed({ folder }, ['b', 'c'])).toEqual(['c']);
  expect(await computed({ folder }, ['a'])).toEqual([]);
  expect(await computed({ folder, version: 2 }, ['a'])).toEqual(['a']);
});

it.each([
  ['cut short', (text: string) => text.slice(0, -3)],
  ['altered', (text: string) => text.replace('value', 'wrong')],
])('rebuilds a file that was %s', async (_, damage) => {
  const folder = scratchFolder();
  await computed({ folder }, ['a']);
  const file = join(folder, readdirSync(folder)[0]!);
  writeFileSync(file, damage(readFileSync(file, 'utf8')));
  expect(await computed({ folder }, ['a'])).toEqual(['a']);
  expect(await computed({ folder }, ['a'])).toEqual([]);
});

it.each([{ maxGroups: 2 }, { maxBytes: 200 }])('stays within %o', async (bound) => {
  const options = { folder: scratchFolder(), ...bound };
  for (const group of 'abcd') await computed(options, ['a'], group);
  expect(readdirSync(options.folder)).toHaveLength(2);
  expect(await computed(options, ['a'], 'd')).toEqual([]);
});

it('answers when the folder cannot be made', async () => {
  const folder = join(scratchFolder(), 'file');
  writeFileSync(folder, '');
  expect(await computed({ folder }, ['a'])).toEqual(['a']);
});
