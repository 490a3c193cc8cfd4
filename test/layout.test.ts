import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const SOURCE = join(import.meta.dirname, '../src');

/** For each folder, the other folders that it imports, each with one import to show for it. Types count too. */
function folderImports() {
  const folders = new Map();
  for (const file of readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith('.ts'))) {
    const from = dirname(file);
    for (const [, path] of readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import ?\(?)'(\.[^']+)'/g)) {
      const to = dirname(join(from, path));
      if (to !== from)
        folders.set(from, (folders.get(from) ?? new Map()).set(to, `${String(file)} imports ${String(path)}`));
    }
  }
  return folders;
}

/** Each cycle is the list of imports that closes it. */
function cyclesIn(folders) {
  const cycles = [];
  const seen = new Set();
  function visit(folder, trail) {
    const start = trail.findIndex((step) => step.folder === folder);
    if (start >= 0) cycles.push(trail.slice(start).map((step) => step.through));
    if (seen.has(folder)) return;
    seen.add(folder);
    for (const [next, through] of folders.get(folder) ?? []) visit(next, [...trail, { folder, through }]);
  }
  for (const folder of folders.keys()) visit(folder, []);
  return cycles;
}

it('has no folders that import each other, directly or through others', () => {
  const folders = folderImports();
  expect([...folders.get('engine').keys()]).toContain('util');
  expect(cyclesIn(folders)).toEqual([]);
});

it('sees a cycle through three folders', () => {
  const folders = new Map(['ab', 'bc', 'ca', 'da'].map((edge) => [edge[0], new Map([[edge[1], edge]])]));
  expect(cyclesIn(folders)).toEqual([['ab', 'bc', 'ca']]);
});
