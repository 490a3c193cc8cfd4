import fc from 'fast-check';
import { expect, it } from 'vitest';
import { searchBatches } from '../../../src/analysis/breakages/search/batches.js';
import { Blame } from '../../../src/analysis/breakages/search/blame.js';
import { newErrors } from '../../../src/analysis/breakages/search/compare.js';
import { Unfinished } from '../../../src/analysis/breakages/search/types.js';

const byName = (a, b) => a.localeCompare(b);
const seen = (what, where = what, path = 'a', line = 1) => ({ path, line, message: what, what, where });

/** A language in which a change may remove, restore and use names. Using a name that is gone is an error. */
function errorsOf(group) {
  const all = (kind) => group.flatMap((change) => change[kind] ?? []);
  const gone = all('removes').filter((name) => !all('restores').includes(name));
  if (group.some(({ hangs }) => hangs)) throw new Unfinished('it took too long', 'cap');
  return [
    seen('old'),
    ...group.flatMap(({ ref, uses = [], noisy }) => [
      ...uses.filter((name) => gone.includes(name)).map((name) => seen(`no ${String(name)}`, name, ref)),
      ...(noisy ? [seen('no such package', 'import', ref)] : []),
    ]),
  ];
}

async function search(specs, conflicts = []) {
  const pool = specs.map((spec, at) => {
    const declared = [...(spec.removes ?? []), ...(spec.restores ?? [])].map((name) => `declares ${name}`);
    return { ...spec, ref: `c${at}`, sha: '', files: [`c${at}`, ...declared] };
  });
  const conflict = (a, b) => conflicts.some((pair) => pair.includes(a.ref) && pair.includes(b.ref) && a !== b);
  const trees = new Set();
  const trials = {
    passOrFail: false,
    mergeable: async (group) => group,
    pathsOf: async () => [],
    async errors(group) {
      if (group.some((a) => group.some((b) => conflict(a, b)))) throw new Error('merged a conflict');
      trees.add(nameOf(group));
      return errorsOf(group);
    },
    isBehind: async () => false,
  };
  const blame = new Blame(trials);
  await searchBatches(pool, trials, blame, conflict);
  const found = blame.broken.map(({ group }) => nameOf(group)).sort(byName);
  return { found, failed: blame.failed.map(({ group }) => nameOf(group)), trees: trees.size, pool, conflict };
}

function nameOf(group) {
  return group
    .map(({ ref }) => ref)
    .sort()
    .join('+');
}

function bruteForce({ pool, conflict }) {
  const has = (group, { path, what }) => errorsOf(group).some((it) => it.path === path && it.what === what);
  return pool
    .flatMap((a, at) => pool.slice(at + 1).map((b) => [a, b]))
    .filter(([a, b]) => !conflict(a, b) && errorsOf([a, b]).some((error) => !has([a], error) && !has([b], error)))
    .map(nameOf)
    .sort(byName);
}

const names = fc.subarray(['p', 'q', 'r', 's'], { maxLength: 1 });
const change = (more) => fc.record({ removes: names, uses: names, noisy: fc.boolean(), ...more });
const refs = fc.nat(11).map((at) => `c${at}`);
const RUNS = { seed: 16, numRuns: Number(process.env.BREAKAGE_RUNS ?? 150) };

it.each([
  ['up to twelve changes', fc.array(change(), { maxLength: 12, size: 'max' })],
  ['up to four that may hide errors', fc.array(change({ restores: names }), { maxLength: 4 })],
])('blames the pairs that checking every pair blames, among %s', async (_, changes) => {
  let broken = 0;
  await fc.assert(
    fc.asyncProperty(changes, fc.array(fc.tuple(refs, refs), { maxLength: 6 }), async (specs, conflicts) => {
      const result = await search(specs, conflicts);
      broken += result.found.length;
      expect(result.found).toEqual(bruteForce(result));
    }),
    RUNS,
  );
  expect(broken).toBeGreaterThan(10);
});

const crowd = (size, special) => Array.from({ length: size }, (_, at) => special[at] ?? {});

it('checks a hundred sound changes as one tree, and splits only on an error', async () => {
  expect(await search(crowd(100, {}))).toMatchObject({ found: [], trees: 2 });
  const raced = await search(crowd(100, { 17: { removes: ['p'] }, 71: { uses: ['p'] } }));
  expect(raced.found).toEqual(['c17+c71']);
  expect(raced.trees).toBeLessThan(20);
});

it('finds an error that a third change to the same file hides', async () => {
  const { found } = await search(crowd(10, { 2: { removes: ['p'] }, 5: { uses: ['p'] }, 8: { restores: ['p'] } }));
  expect(found).toEqual(['c2+c5']);
});

it('lets a change on which the checker fails hold up no other', async () => {
  const result = await search(crowd(20, { 3: { removes: ['p'] }, 9: { hangs: true }, 15: { uses: ['p'] } }));
  expect(result).toMatchObject({ found: ['c15+c3'], failed: ['c9'] });
});

it.each([
  ['an old error that has moved', [seen('x', 'l', 'new', 9)], [seen('x', 'l')], [seen('x', 'l')], [seen('x', 'l')]],
  ["both sides' own errors added up", [seen('x'), seen('x')], [seen('x')], [seen('x')], []],
  ['an old error that each side rewords', [seen('ab', 'l')], [seen('a', 'l')], [seen('b', 'l')], [seen('o', 'l')]],
  ['an old error at another place', [seen('x', 'm')], [seen('x', 'l')], [seen('x', 'l')], [seen('x', 'l')]],
])('does not report %s', (_, merged, base, after, before) => {
  expect(newErrors(merged, base, [{ after, before }])).toEqual([]);
});

it('reports a new error that reads like an old one, at its own place', () => {
  const [old, fresh] = [seen('x', 'l', 'old'), seen('x', 'l', 'new')];
  expect(newErrors([fresh, old], [old], [{ after: [old], before: [old] }])).toEqual([fresh]);
});
