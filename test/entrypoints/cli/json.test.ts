import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonChunks } from '../../../src/entrypoints/cli/shared/json.js';

test('JSON written in pieces is the same text as JSON written whole', () => {
  const results = fc.dictionary(
    fc.string(),
    fc.oneof(fc.jsonValue(), fc.array(fc.jsonValue()), fc.constant(undefined)),
  );
  fc.assert(
    fc.property(results, (result) => {
      expect([...jsonChunks(result, 2)].join('')).toBe(JSON.stringify(result, null, 2));
    }),
    { seed: 1 },
  );
});
