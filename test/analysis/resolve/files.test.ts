import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { mergeFile } from '../../../src/analysis/resolve/files.js';
import { Git } from '../../../src/platform/git/git.js';
import { scratchFolder } from '../../support/scratch.js';

async function merge(how, ancestor: string, branch: string, base: string) {
  const methods = typeof how === 'string' ? { format: how, additions: false } : how;
  const sides = { ancestor: Buffer.from(ancestor), branch: Buffer.from(branch), base: Buffer.from(base) };
  const result = await mergeFile(new Git(methods.additions ? scratchFolder() : '.'), methods, sides);
  return 'content' in result ? result.content : `conflict: ${result.reason}`;
}

/** One text for all four versions: `<…>` is the branch's addition, and `«…»` the base's. */
function versions(text: string) {
  const keep = (branch: boolean, base: boolean) =>
    text.replace(/<([^>]*)>/g, branch ? '$1' : '').replace(/«([^»]*)»/g, base ? '$1' : '');
  return [keep(false, false), keep(true, false), keep(false, true), keep(true, true)] as const;
}

test('sorted files that two sides edit come out as their own writer would save them', async () => {
  const fate = fc.constantFrom('kept', 'kept', 'add', 'add', 'remove', 'change');
  const key = fc.record({ fate, by: fc.constantFrom('a', 'b', 'ab'), under: fc.constantFrom('', 'deps', 'tools') });
  const style = fc.record({
    indent: fc.constantFrom(2, 4),
    eol: fc.constantFrom('\n', '\r\n'),
    bom: fc.boolean(),
    end: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(key, { minLength: 2, maxLength: 12 }),
    fc.constantFrom('JSON', 'YAML'),
    style,
    async (keys, format, { indent, eol, bom, end }) => {
      function save(sides: string) {
        const data = { deps: { m: 0 }, m: 0, tools: { m: 0 } };
        keys.forEach(({ fate, by, under }, at) => {
          const acts = by.split('').some((side) => sides.includes(side));
          if (fate === (acts ? 'remove' : 'add')) return;
          (data[under] ?? data)['zanbocpdqerf'.charAt(at)] = acts && fate === 'change' ? ['new', at] : 'two\nlines';
        });
        const sorted = (_, value) =>
          value?.constructor === Object
            ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1)))
            : value;
        const text =
          format === 'JSON' ? JSON.stringify(data, sorted, indent) : stringify(data, { indent, sortMapEntries: true });
        return (bom ? '\uFEFF' : '') + (text.trimEnd() + (end ? '\n' : '')).replaceAll('\n', eol);
      }
      expect(await merge(format, save(''), save('a'), save('b'))).toBe(save('ab'));
    },
  );
  await fc.assert(property, { seed: 18, numRuns: Number(process.env.RESOLVE_RUNS ?? 150) });
});

test.each([
  ['JSON', '{\n\t// Why\n\t"z": 1.50, // kept\n«\t/* b */\n\t"y": 2,\n»<\t"a": [1,  2], // mine\n>}\n'],
  ['JSON', '{ "a": 1<, "b": 2>«, "c": 3» }'],
  ['JSON', '{\n  "z": 0,\n  "a": 1<,\n  "b": 2>«,\n  "c": 3»\n}\n'],
  [
    'YAML',
    "# Title\n---\nenv: &env # note\n  a: 'x'\n<  # About b\n  b: 1 # one\n>«  c: |\n    text\n»\n# Next\nuse: *env\n",
  ],
  ['YAML', '# Title\n\n<a: 1\n>«b: 2\n»c: 3\n'],
  ['YAML', 'jobs:\n<  a:\n    run: 1\n\n>«  b:\n    run: 2\n\n»  c:\n    run: 3\n'],
  ['YAML', 'deps:\n<  a: 1\n>«  b: 2\n»list:\n- x\n'],
  ['YAML', 'on: { a: 1<, b: 2>«, c: 3» }\n'],
  [{ additions: true }, '# Log\r\n<- mine\r\n>«## 1.0\r\n»- old'],
  [{ additions: true }, "export * from './a';\n«export * from './b';\n»<export * from './c';\n>"],
  [{ additions: true, format: 'YAML' }, 'all:\n  - z\n<  - b\n>«  - a\n»'],
])('keeps comments and layout: %j %j', async (how, text) => {
  const [ancestor, branch, base, merged] = versions(text);
  expect(await merge(how, ancestor, branch, base)).toBe(merged);
});

test('both sides may add the first keys of one map', async () => {
  const save = (deps) => `${JSON.stringify({ name: 'shop', deps }, null, 2)}\n`;
  for (const before of [undefined, {}]) {
    expect(await merge('JSON', save(before), save({ b: 1 }), save({ a: 1 }))).toBe(save({ a: 1, b: 1 }));
  }
});

test.each([
  ['JSON', '{"a":{"b":1}}', '{"a":{"b":2}}', '{"a":{"b":3}}', 'the key "a.b" different values'],
  ['JSON', '{}', '{"a":1}', '{"a":2}', 'different values'],
  ['JSON', '{"a":[1]}', '{"a":[1,2]}', '{"a":[1,3]}', 'different values'],
  ['JSON', '{"a":1}', '{}', '{"a":2}', 'removed the key "a"'],
  ['JSON', '{"a":1}', '{"a":1,', '{"a":2}', 'not one valid JSON'],
  ['JSON', '', '{"a":1}', '{"b":1}', 'added by both sides'],
  ['YAML', 'a: 1 # x\n', 'a: 1 # y\n', 'a: 1 # z\n', 'comments'],
  ['YAML', 'a: &v 1\n', 'b: 1\n', 'a: &v 1\nc: *v\n', 'layout'],
  ['YAML', 'a:\n  b: 1\n', 'a:\n    b: 1\n', 'a:\n  b: 1\n  c: 1\n', 'indented'],
  [{ additions: true }, 'a\nb\n', 'a\nB\n', 'a\nb\nc\n', 'did not only add'],
  [{ additions: true, format: 'YAML' }, 'a: 1\n', 'a: 1\nb: 1\n', 'a: 1\nb: 2\n', 'different values'],
])('guesses nothing: %j %j %j %j', async (how, ancestor, branch, base, reason) => {
  expect(await merge(how, ancestor, branch, base)).toMatch(new RegExp(`^conflict: .*${reason}`));
});
