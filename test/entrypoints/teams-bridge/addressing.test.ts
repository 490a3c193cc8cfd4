import { expect, test } from 'vitest';
import { referenceIn, signed, wishIn } from '../../../src/entrypoints/teams-bridge/addressing.js';

test.each(['tower', 'mail ops@tower.example', '@towers hi', '@tower-two hi', '@tower_2', '@toweré', 'x.test/@tower'])(
  '%s is not for us',
  (text) => expect(wishIn(text, 'tower')).toBeUndefined(),
);

test.each([
  ['@TOWER: status?', { kind: 'question', text: 'status?' }],
  ['Any news, @tower.', { kind: 'question', text: 'Any news, @tower.' }],
  ['@tower tell me more', { kind: 'question', text: 'tell me more' }],
  ['Try @tower tell ui stop', { kind: 'question', text: 'Try @tower tell ui stop' }],
  ['@tower Tell ui: stop\nnow', { kind: 'directive', team: 'ui', text: 'stop\nnow' }],
  ['@tower tell us-east stop', { kind: 'directive', team: 'us-east', text: 'stop' }],
  ['@tower tell "UI team" stop', { kind: 'directive', team: 'UI team', text: 'stop' }],
  ['@tower tell ui', { kind: 'help' }],
  ['@tower', { kind: 'help' }],
])('%s', (text, wish) => expect(wishIn(text, 'tower')).toEqual(wish));

test('a name is text, not a pattern', () => {
  expect(wishIn('@c++ (hq) hi', 'C++ (HQ)')).toEqual({ kind: 'question', text: 'hi' });
  expect(wishIn('@axb hi', 'a.b')).toBeUndefined();
});

test('only a message that begins with the signature is ours', () => {
  expect(referenceIn(signed('0123abcd', 'hi'))).toBe('0123abcd');
  expect(referenceIn(`@tower explain ${signed('0123abcd', 'hi')}`)).toBeUndefined();
});
