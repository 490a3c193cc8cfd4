import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { alignRows, wrap } from '../../../src/util/text/columns.js';

test('wrapped lines hang under their lead', () => {
  expect(wrap('one two three', 10, '- ')).toEqual(['- one two', '  three']);
});

test('cells align by their width on screen, and an empty column takes no room', () => {
  const rows = [
    ['日本', '', 'a'],
    ['\u001b[31mx\u001b[39m', '', 'b'],
  ];
  expect(alignRows(rows, 80, '')).toEqual(['日本  a', '\u001b[31mx\u001b[39m     b']);
});

test('rows never pass the edge, and lose no letter', () => {
  const cell = fc.string({ unit: fc.constantFrom('a', 'é', '日', ' '), maxLength: 60, size: 'max' });
  const rows = fc.array(fc.tuple(cell, cell, cell), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(rows, fc.integer({ min: 10, max: 200 }), (table, columns) => {
      const lines = alignRows(table, columns);
      expect(lines.filter((line) => stringWidth(line) > columns)).toEqual([]);
      expect(lines.join('').replaceAll(' ', '')).toBe(table.flat().join('').replaceAll(' ', ''));
    }),
    { seed: 1, numRuns: 60 },
  );
});
