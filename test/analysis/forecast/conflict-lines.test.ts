import { expect, test } from 'vitest';
import { conflictLines } from '../../../src/analysis/forecast/conflict-lines.js';
import { lines } from '../../support/repository.js';
import { History, utf8 } from './history.js';

async function rangesIn(history: History, path = 'f') {
  const { git, base, sha } = history.build();
  const [found] = await conflictLines(git, sha('mine'), [{ base, other: sha('other'), paths: [path] }]);
  return found?.get(path)?.map(({ start, end }) => `${start}-${end}`);
}

function versions(base: string, mine: string | null, other: string | null) {
  return new History().commit('main', { f: base }).commit('mine', { f: mine }).commit('other', { f: other });
}

test('counts lines in my version, whatever the base and the other change inserted above', async () => {
  const mine = lines(30, { 10: 'mine\nmine too', 25: 'mine' });
  const history = versions(lines(30), mine, lines(30, { 4: 'a\nb\nc', 10: 'other', 25: 'other' }));
  expect(await rangesIn(history.commit('main', { f: `1\n2\n3\n4\n${lines(30)}` }))).toEqual(['10-11', '26-26']);
});

test('CRLF, and text that looks like conflict markers', async () => {
  function file(line: string) {
    return lines(12, { 1: '<<<<<<< HEAD', 2: '=======', 3: '>>>>>>> x', 9: line }).replaceAll('\n', '\r\n');
  }
  expect(await rangesIn(versions(file('base'), file('mine'), file('other')))).toEqual(['9-9']);
});

test('a row of equals signs inside the conflict is text', async () => {
  const history = versions(lines(5), lines(5, { 3: 'Mine\n=======\nx' }), lines(5, { 3: 'Other\n\n=======\n=======' }));
  expect(await rangesIn(history)).toEqual(['3-5']);
});

test('lines that I deleted point at what is there now, within the file', async () => {
  expect(await rangesIn(versions(lines(9), lines(7), lines(9, { 9: 'other' })))).toEqual(['7-7']);
});

test('a file that both add, under a non-ASCII name', async () => {
  const history = new History().commit('main', { f: '' }).commit('mine', { [utf8('é')]: 'same\nmine\n' });
  expect(await rangesIn(history.commit('other', { [utf8('é')]: 'same\nother\n' }), 'é')).toEqual(['2-2']);
});

test('a renamed file has lines for the change that has it under that name', async () => {
  function renamedBy(mover: string, editor: string) {
    const history = new History().commit('main', { f: lines(20) }).commit(editor, { f: lines(20, { 5: editor }) });
    return history.commit(mover, { f: null, g: lines(20, { 5: mover }) });
  }
  expect(await rangesIn(renamedBy('mine', 'other'), 'g')).toEqual(['5-5']);
  expect(await rangesIn(renamedBy('other', 'mine'), 'g')).toEqual([]);
});

test.each([
  ['a binary', versions('\0base', '\0mine', '\0other')],
  ['my deletion', versions('base', null, 'other')],
  ['their deletion', versions('base', 'mine', null)],
  ['a clean merge', versions(lines(9), lines(9, { 1: 'mine' }), lines(9, { 9: 'other' }))],
])('%s has no lines', async (_, history) => {
  expect(await rangesIn(history)).toEqual([]);
});

test('questions that are asked together each get their own answer', async () => {
  const { git, base, sha } = new History()
    .commit('main', { f: lines(30), g: lines(5) })
    .commit('mine', { f: lines(30, { 5: 'mine', 25: 'mine' }), g: lines(5, { 2: 'mine' }) })
    .commit('top', { f: lines(30, { 5: 'top' }), g: null })
    .commit('bottom', { f: lines(30, { 25: 'bottom' }), g: lines(5, { 2: 'bottom' }) })
    .build();
  const questions = ['top', 'bottom', 'top'].map((name) => ({ base, other: sha(name), paths: ['f', 'g'] }));
  const found = await conflictLines(git, sha('mine'), questions);
  const top = { f: [{ start: 5, end: 5 }], g: [] };
  const bottom = { f: [{ start: 25, end: 25 }], g: [{ start: 2, end: 2 }] };
  expect(found.map((answer) => Object.fromEntries(answer))).toEqual([top, bottom, top]);
});
