import { expect, test } from 'vitest';
import { fit } from '../../../src/entrypoints/mcp/fit.js';

const changes = Array.from({ length: 300 }, (_, n) => ({
  ref: `branch-${n}`,
  files: Array.from({ length: 100 }, (__, file) => `${'folder/'.repeat(10)}${file}.ts`),
}));

test('a large result loses detail before items, and every cut is counted', () => {
  const fitted = fit({ changes }, {});
  expect(JSON.stringify(fitted).length).toBeLessThanOrEqual(16_000);
  expect(fitted).toMatchObject({ omitted: { changes: 280, 'changes[0].files': 95 } });
});

test('a limit is obeyed whatever the size', () => {
  expect(fit({ changes }, { limit: 100 })['omitted']).toEqual({ changes: 200 });
});

test('a text is not cut inside a character', () => {
  const text = `${'a'.repeat(1999)}😀b`;
  expect(fit({ text }, {})).toEqual({ text: `${'a'.repeat(1999)}…`, omitted: { text: 3 } });
});
