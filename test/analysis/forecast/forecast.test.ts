import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { forecast } from '../../../src/analysis/forecast/forecast.js';
import { git, lines } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { History, type Tree, utf8 } from './history.js';
import { referenceForecast } from './reference.js';

type Edits = Record<string, Tree[string] | null>;

const text = lines(20);
const other = text.replaceAll('line', 'something else entirely');

function edit(line: number, replacement: string) {
  return lines(20, { [line]: replacement });
}

function twoChanges(base: Edits, a: Edits, b: Edits) {
  return new History().commit('main', base).commit('a', a).commit('b', b);
}

/** The forecast, once it is known to equal brute force. */
async function checked(history: History, ...initOptions: string[]) {
  const repository = history.build(...initOptions);
  const result = await forecast(repository.git, repository.base, repository.heads);
  expect(result).toMatchObject(referenceForecast(repository.folder, repository.base, repository.heads));
  return result;
}

function link(target: string) {
  return { mode: '120000', text: target };
}

function submodule(digit: string) {
  return { mode: '160000', text: digit.repeat(40) };
}

describe('a pair', () => {
  test.each<[string, Edits, Edits, Edits, string[]]>([
    ['the same line', { f: text }, { f: edit(5, 'a') }, { f: edit(5, 'b') }, ['f']],
    ['adjacent lines', { f: text }, { f: edit(5, 'a') }, { f: edit(6, 'b') }, ['f']],
    ['a line between', { f: text }, { f: edit(5, 'a') }, { f: edit(7, 'b') }, []],
    ['shifted lines', { f: text }, { f: `1\n2\n3\n${edit(5, 'a')}` }, { f: edit(8, 'b') }, []],
    ['identical edits', { f: text }, { f: edit(5, 'a') }, { f: `${edit(5, 'a')}more\n` }, []],
    ['delete against edit', { f: text }, { f: null }, { f: edit(5, 'b') }, ['f']],
    ['both delete', { f: text }, { f: null }, { f: null }, []],
    ['both add', {}, { f: text }, { f: other }, ['f']],
    ['rename against edit', { f: text }, { f: null, g: text }, { f: edit(5, 'b') }, []],
    ['rename against the same line', { f: text }, { f: null, g: edit(5, 'a') }, { f: edit(5, 'b') }, ['g']],
    ['two renames', { f: text }, { f: null, g: text }, { f: null, h: text }, ['f', 'g', 'h']],
    ['a moved folder', { 'd/f': text }, { 'd/f': null, 'e/f': text }, { 'd/new': other }, ['e/new']],
    ['binaries', { f: `\0${text}` }, { f: `\0${edit(2, 'a')}` }, { f: `\0${edit(19, 'b')}` }, ['f']],
    ['a file against a folder', {}, { x: text }, { 'x/f': other }, ['x']],
    ['a mode against an edit', { f: text }, { f: { mode: '100755', text } }, { f: edit(5, 'b') }, []],
    ['a link against an edit', { f: text }, { f: link('g') }, { f: edit(5, 'b') }, ['f']],
    ['links', { f: link(text) }, { f: link(edit(2, 'a')) }, { f: link(edit(19, 'b')) }, ['f']],
    ['submodules', { s: submodule('1') }, { s: submodule('2') }, { s: submodule('3') }, ['s']],
  ])('%s', async (_, base, a, b, conflicts) => {
    const { pairs, landingOrder } = await checked(twoChanges(base, a, b));
    expect(pairs.map((pair) => pair.conflicts)).toEqual([conflicts]);
    expect(landingOrder).toHaveLength(conflicts.length > 0 ? 1 : 2);
  });

  test('paths with quotes, newlines and non-ASCII letters', async () => {
    const paths = [' "quoted" \\', ':colon', 'new\nline', 'tilde~1', 'größe/日本語'];
    function all(content: string) {
      return Object.fromEntries(paths.map((path) => [utf8(path), content]));
    }
    const { pairs } = await checked(twoChanges(all('0'), all('a'), all('b')));
    expect(pairs[0]?.conflicts.toSorted()).toEqual(paths.toSorted());
  });

  test('paths that are not UTF-8 are told apart', async () => {
    const base = { '.gitattributes': 'f\xfe merge=union\n', 'f\xfe': '0', 'f\xff': '0' };
    const repository = twoChanges(base, { 'f\xfe': 'a' }, { 'f\xff': 'b' }).commit('c', { 'f\xfe': 'c' }).build();
    const { pairs } = await forecast(repository.git, repository.base, repository.heads);
    expect(pairs).toMatchObject([{ a: 'a', b: 'c', conflicts: ['f\ufffd'], unionResolves: ['f\ufffd'] }]);
  });

  test('more than 3,000 files', async () => {
    const many = Object.fromEntries(Array.from({ length: 3100 }, (_, index) => [`d${index % 9}/${index}`, 'same']));
    const { changes, pairs } = await checked(twoChanges({ z: '0' }, { ...many, z: 'a' }, { z: 'b' }));
    expect(changes[0]?.files).toHaveLength(3101);
    expect(pairs[0]?.conflicts).toEqual(['z']);
  });

  test('in a SHA-256 repository', async () => {
    const history = twoChanges({ f: '0' }, { f: 'a', x: text }, { f: 'b', 'x/y': other }).commit('c', { c: 'c' });
    expect((await checked(history, '--object-format=sha256')).pairs[0]?.conflicts).toEqual(['f', 'x']);
  });
});

describe('history', () => {
  test('a pair is not blamed for what the base caused', async () => {
    const history = new History().commit('main', { f: text }).commit('a', { f: edit(5, 'a') });
    history.commit('main', { f: edit(5, 'main') }).commit('b', { f: lines(20, { 5: 'main', 15: 'b' }) });
    const { changes, pairs, landingOrder } = await checked(history);
    expect(changes.map((change) => change.baseConflicts)).toEqual([['f'], []]);
    expect(pairs).toMatchObject([{ shared: ['f'], conflicts: [], undecided: ['f'] }]);
    expect(landingOrder).toEqual(['b']);
  });

  test('a rename in the base brings together changes that share no path', async () => {
    const history = new History().commit('main', { f: text }).commit('a', { f: edit(5, 'a') });
    history.commit('main', { f: null, g: text }).commit('b', { g: edit(5, 'b') });
    expect((await checked(history)).pairs).toMatchObject([{ shared: [], conflicts: ['g'] }]);
  });

  test('a new file can outbid the one that the base renamed to', async () => {
    const history = new History().commit('main', { f: text }).commit('a', { f: edit(5, 'a') });
    history.commit('main', { f: null, g: edit(15, 'main') }).commit('b', { 'sub/f': edit(5, 'b') });
    expect((await checked(history)).pairs).toMatchObject([{ shared: [], conflicts: ['sub/f'] }]);
  });

  test('merged and squashed changes have landed, and are in no pair or order', async () => {
    const history = twoChanges({ f: text }, { f: edit(5, 'a') }, { g: 'b' });
    history.commit('main', { f: edit(5, 'a') }).commit('main', { g: 'b' }, ['main', 'b']);
    const result = await checked(history.commit('c', { f: 'c', g: 'c' }));
    expect(result.changes.map((change) => change.landed)).toEqual([true, true, false]);
    expect(result).toMatchObject({ pairs: [], landingOrder: ['c'] });
  });

  test('a branch with no shared history is no change', async () => {
    const history = twoChanges({ f: text }, { f: 'a' }, { g: 'b' }).commit('a-state', { f: 'state' }, []);
    expect((await checked(history)).changes.map((change) => change.ref)).toEqual(['a', 'b']);
  });

  test('a change that builds on another contains it, and lands after it', async () => {
    const history = new History().commit('main', { f: text }).commit('b', { f: edit(5, 'b') });
    const result = await checked(history.commit('a', { f: edit(5, 'a') }, ['b']));
    expect(result).toMatchObject({ pairs: [{ conflicts: [], contains: 'a' }], landingOrder: ['b', 'a'] });
  });

  test('criss-cross merge bases', async () => {
    const history = new History().commit('main', { f: text }).commit('side', { g: 'side' });
    history.commit('main', { h: 'main' }).commit('a', { h: 'main', f: edit(5, 'a') }, ['side', 'main']);
    history.commit('main', { g: 'side' }, ['main', 'side']).commit('b', { f: edit(5, 'b') });
    expect((await checked(history)).pairs).toMatchObject([{ a: 'a', b: 'b', conflicts: ['f'] }]);
  });

  test('a pair on which git 2.39 fails an assertion does not end the forecast', async () => {
    function file(name: string) {
      return lines(8).replaceAll('line', `${name} text`);
    }
    const [aa, ab, ada, ba] = [file('a/a'), file('a/b'), file('a/d/a'), file('b/a')];
    const emptied = { 'a/a': null, 'a/b': null, 'a/d/a': null, 'a/d': null };
    const history = new History().commit('main', { 'a/a': aa, 'a/b': ab, 'a/d/a': ada, 'b/a': ba, c: '0' });
    history.commit('r', { ...emptied, 'b/a': null, 'b/a/a': aa, 'b/a/b': ab, 'b/a/d/a': ada });
    history.commit('s', { ...emptied, a: 'new 1\n' }).commit('main', { 'a/d/a': null, 'a/d': 'new 2\n' });
    const moved = { 'a/d/a/a': aa, 'a/d/a/b': ab, 'a/d/a/d': 'new 2\n\nedit 1', 'c/a': `${ba}more\n` };
    history.commit('p', { ...emptied, 'b/a': null, c: null, ...moved }).commit('main', { 'a/b': `more\n${ab}` });
    const repository = history.commit('x', { z: 'x' }).commit('y', { z: 'y' }).build();
    const { pairs } = await forecast(repository.git, repository.base, repository.heads);
    expect(pairs).toContainEqual(expect.objectContaining({ a: 'x', b: 'y', conflicts: ['z'] }));
  });

  test('a commit that is missing is an error, never a clean answer', async () => {
    const repository = twoChanges({ f: text }, { f: 'a' }, { f: 'b' }).build();
    const heads = [...repository.heads, { ref: 'gone', sha: '1'.repeat(40) }];
    await expect(forecast(repository.git, repository.base, heads)).rejects.toThrow(/^git [a-z-]+ failed/);
  });
});

describe('attributes', () => {
  const paths = ['log.md', 'notes/a.txt', 'notes/strict.txt', 'plain.txt', 'x.macro'];
  function all(content: string) {
    return Object.fromEntries(paths.map((path) => [path, content]));
  }
  const base = {
    ...all('0\n'),
    '.gitattributes': '[attr]journal merge=union\r\n*.md merge=union\r\n*.macro journal\r\n',
    'notes/.gitattributes': '*.txt merge=union\nstrict.txt -merge\n',
  };

  test('union files conflict, and are marked as the base marks them (Cotal#998)', async () => {
    const history = twoChanges(base, { ...all('0\na\n'), '.gitattributes': '* merge=union\n' }, all('0\nb\n'));
    const { pairs } = await checked(history);
    expect(pairs).toMatchObject([{ conflicts: paths, unionResolves: ['log.md', 'notes/a.txt', 'x.macro'] }]);
  });

  test("the repository's own drivers and settings are off", async () => {
    const repository = twoChanges(base, all('0\na\n'), all('0\nb\n')).build();
    git(repository.folder, 'symbolic-ref', 'HEAD', 'refs/heads/main');
    git(repository.folder, 'config', 'attr.tree', 'HEAD');
    git(repository.folder, 'config', 'merge.default', 'union');
    mkdirSync(join(repository.folder, 'info'));
    writeFileSync(join(repository.folder, 'info', 'attributes'), '* merge=union\n');
    const { pairs } = await forecast(repository.git, repository.base, repository.heads);
    expect(pairs).toMatchObject([{ conflicts: paths, unionResolves: ['log.md', 'notes/a.txt', 'x.macro'] }]);
  });
});

test('leaves nothing behind, in the repository or in the temporary folder', async () => {
  const repository = twoChanges({ f: text }, { f: edit(5, 'a') }, { f: edit(9, 'b') }).build();
  const before = readdirSync(repository.folder, { recursive: true });
  const temporary = scratchFolder();
  vi.stubEnv('TMPDIR', temporary).stubEnv('TEMP', temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  await forecast(repository.git, repository.base, repository.heads);
  expect(readdirSync(repository.folder, { recursive: true })).toEqual(before);
  expect(readdirSync(temporary)).toEqual([]);
});
