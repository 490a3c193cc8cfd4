const ITEMS_PER_CHUNK = 2000;

/** `JSON.stringify(result, null, 2)` in pieces: the pairs of thousands of changes outgrow the longest string. */
export function* jsonChunks(result: unknown, itemsPerChunk = ITEMS_PER_CHUNK): Generator<string> {
  const fields = Object.entries(result ?? {}).filter(([, value]) => value !== undefined);
  const isLong = (value: unknown): value is unknown[] => Array.isArray(value) && value.length > itemsPerChunk;
  if (Array.isArray(result) || !fields.some(([, value]) => isLong(value))) {
    yield JSON.stringify(result, null, 2);
    return;
  }
  for (const [index, [key, value]] of fields.entries()) {
    yield index === 0 ? '{\n' : ',\n';
    if (!isLong(value)) {
      yield JSON.stringify({ [key]: value }, null, 2).slice('{\n'.length, -'\n}'.length);
      continue;
    }
    yield `  ${JSON.stringify(key)}: [`;
    for (let start = 0; start < value.length; start += itemsPerChunk) {
      // Nested twice, so that the items come out indented as they would be in place.
      const items = JSON.stringify([value.slice(start, start + itemsPerChunk)], null, 2);
      yield `${start === 0 ? '' : ','}${items.slice('[\n  ['.length, -'\n  ]\n]'.length)}`;
    }
    yield '\n  ]';
  }
  yield '\n}';
}
