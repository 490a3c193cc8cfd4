import { expect, test } from 'vitest';
import { foresee } from '../../../src/analysis/forecast/outline.js';

test.each([
  ['a line between', [0, 1, 0], [2, 3, 1], 'clean'],
  ['interleaved', [0, 1, 0, 6, 7, 0], [3, 4, 1, 9, 9, 1], 'clean'],
  ['touching, and growing differently', [0, 1, 0], [1, 2, 1], 'conflict'],
  ['two insertions of different lengths', [4, 4, 1], [4, 4, 2], 'conflict'],
  ['a conflict after a doubtful place', [0, 1, 0, 5, 6, 0], [0, 1, 0, 5, 6, -1], 'conflict'],
  ['perhaps the same edit', [4, 5, 1], [4, 5, 1], 'unsure'],
  ['two hunks that may add up to the other', [0, 1, 1, 2, 3, 1], [0, 3, 2], 'unsure'],
  ['a binary', [], [0, 1, 0], 'unsure'],
])('%s', (_, one, other, verdict) => {
  expect([foresee(one, other), foresee(other, one)]).toEqual([verdict, verdict]);
});
