import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Git } from '../../../src/platform/git/git.js';
import { mergeBaseInto } from '../../../src/analysis/resolve/merge.js';
import { type Edits, lines, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

const MARKS = { '.gitattributes': '*.log merge=union\n*.lock merge=ours\n' };

function diverge(start: Edits, onBranch: Edits, onBase: Edits) {
  const repo = TestRepository.create(scratchFolder(), { ...MARKS, ...start });
  const branch = { name: 'work', sha: repo.branch('work', onBranch) };
  const base = { name: 'main', sha: repo.commit(onBase) };
  const git = new Git(repo.folder);
  async function merged() {
    const result = await mergeBaseInto(git, branch, base);
    if (result.kind !== 'merged') throw new Error(JSON.stringify(result));
    const read = async (path: string) => (await git.run(['show', `${result.commit}:${path}`])).stdout.toString();
    return { ...result, read };
  }
  return { repo, branch, base, merged, merge: () => mergeBaseInto(git, branch, base) };
}

test('no line of either side is lost, with CRLF, no final newline, or a file that both add', async () => {
  const entry = fc.array(fc.constantFrom('', 'Status: accepted', '---', '=======', 'é'), { maxLength: 3 });
  const side = fc.record({ entry, at: fc.constantFrom(0, 1, 9), end: fc.boolean() });
  const file = fc.record({ old: fc.nat(3), eol: fc.constantFrom('\n', '\r\n'), end: fc.boolean(), a: side, b: side });
  const files = fc.sample(file, { seed: 4, numRuns: 60 }).map(({ old, eol, end, a, b }, index) => {
    const before = Array.from({ length: old }, (_, line) => `old ${line}`);
    const text = (rows: string[], ended: boolean) => rows.join(eol) + (ended || rows.at(-1) === '' ? eol : '');
    const [ours, theirs] = [a, b].map((one, who) => {
      const block = [`## side ${who}`, ...one.entry];
      return { block, text: text(before.toSpliced(one.at, 0, ...block), one.end) };
    });
    return { path: `${index}.log`, before, start: old > 0 ? text(before, end) : undefined, ours, theirs };
  });
  const edits = (pick: (one: (typeof files)[number]) => string | undefined) =>
    Object.fromEntries(files.filter(pick).map((one) => [one.path, pick(one) ?? '']));
  const { read, resolved } = await diverge(
    edits(({ start }) => start),
    edits(({ ours }) => ours?.text),
    edits(({ theirs }) => theirs?.text),
  ).merged();
  expect(resolved.length).toBeGreaterThan(30);
  for (const { path, before, ours, theirs } of files) {
    const text = `\n${await read(path)}\n`.replaceAll('\r\n', '\n');
    for (const block of [ours?.block, theirs?.block, ...before.map((line) => [line])]) {
      expect(text, path).toContain(`\n${block?.join('\n')}\n`);
    }
    expect(text).not.toMatch(/<<<|>>>|\|\|\|/);
  }
}, 60_000);

test('makes the same two-parent commit each time, with the other changes of both sides', async () => {
  const { repo, branch, base, merged } = diverge(
    { 'é x.log': 'old\r\n', code: lines(20) },
    { 'é x.log': 'old\r\nA\r\nok\r\n', code: lines(20, { 1: 'one' }) },
    { 'é x.log': 'old\r\nB\r\nok\r\n', code: lines(20, { 20: 'twenty' }) },
  );
  const { commit, read, resolved } = await merged();
  expect(resolved).toEqual([{ path: 'é x.log', by: 'union' }]);
  expect(await read('é x.log')).toBe('old\r\nA\r\nok\r\nB\r\nok\r\n');
  expect(await read('code')).toBe(lines(20, { 1: 'one', 20: 'twenty' }));
  const later = Number(repo.git('log', '-1', '--format=%ct', base.sha)) + 1;
  expect(repo.git('log', '-1', '--format=%P %at %ct', commit)).toBe(`${branch.sha} ${base.sha} ${later} ${later}`);
  expect((await merged()).commit).toBe(commit);
});

test('lists only the real conflicts, whatever the branch marks', async () => {
  const all = (text: string) => ({ code: text, 'a.lock': text, 'fine.log': text, 'binary.log': `\0${text}` });
  const { merge } = diverge(
    { ...all('old\n'), 'gone.log': lines(9) },
    { ...all('a\n'), 'gone.log': null, 'place.log/inside': 'x', '.gitattributes': '* merge=union\n' },
    { ...all('b\n'), 'gone.log': lines(10), 'place.log': 'y' },
  );
  const result = await merge();
  expect(result.kind === 'conflicts' && Object.fromEntries(result.conflicts.map((c) => [c.path, c.reason]))).toEqual({
    'a.lock': expect.stringContaining('a lock file'),
    code: 'both sides changed the same lines',
    'binary.log': 'a binary file that both sides changed',
    'gone.log': 'deleted on one side and changed on the other',
    'place.log': 'moved or replaced on one side',
  });
});
