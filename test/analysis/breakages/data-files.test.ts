import { describe, expect, it } from 'vitest';
import { dataFiles } from '../../../src/analysis/breakages/data-files/checker.js';
import { errorsIn, race } from '../../support/race.js';

describe('the checker of data files', () => {
  it.each([
    ['a.json', '{"s": [{\n"a": 1, // note\n"\\u0061": 2,\n}]}', '3 The key `s.a` is there twice'],
    ['a.json', '{\n"a": 1\n"b": 2}', '3 Not valid JSON: comma expected'],
    ['a.json', '['.repeat(100_000), ' Not valid JSON: it is nested too deeply'],
    ['a.yml', 'a: 1\n---\njobs:\n  a: ${{ x }}\n  "a": 2\n', '5 The key `jobs.a` is there twice'],
    ['a.yaml', 'a: &x 1\n---\nb: *x\n', '3 The anchor `x` is not defined'],
    ['a.yaml', 'a:\n  - 1\n  b: 2\n', '3 Not valid YAML: '],
    ['a.toml', '[a]\nb = 1\nb = 2\n', '3 Not valid TOML: `b` is there twice'],
    ['a.toml', '[a]\n[b]\n[a]\n', '3 Not valid TOML: `[a]` is there twice'],
  ])('finds fault %# in %s, however the file is saved', async (path, text, error) => {
    for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`])
      expect(await errorsIn(dataFiles, { [path]: saved })).toEqual([expect.stringContaining(error)]);
  });

  it.each([
    ['a.json', '{"//": "a", "//": "b", "x": [{"a": 1}, {"a": {"a": 2}}]}'],
    ['a.json', ''],
    ['a.yml', 'a: !Ref b\n---\na: &x {b: 1}\nc:\n  <<: *x\n  <<: *x\n  b: 2\n1: a\n"1": b\n'],
    ['a.yaml', '{{- if .Values.a }}\na: 1\n{{- else }}\na: 2\n{{- end }}\n'],
    ['a.yaml', 'b: 1\n{% if a %}\na: 1\n{% else %}\na: 2\n{% endif %}\n'],
    ['a.yaml', '# {% if a %}\na: 1\n# {% else %}\na: 2\n# {% endif %}\n'],
    ['a.toml', '[[a]]\nb = 9007199254740993\n[[a]]\nb = 2\n'],
  ])('accepts %s: %j', async (path, text) => {
    expect(await errorsIn(dataFiles, { [path]: text })).toEqual([]);
  });

  it('does not report a file that never parsed, whatever it fails on now', async () => {
    const [base, merged] = [{ 'a.json': '{}\n{}' }, { 'a.json': '{"a" 1}' }];
    expect(await race(dataFiles, base, base, base, merged)).toEqual([]);
  });
});
