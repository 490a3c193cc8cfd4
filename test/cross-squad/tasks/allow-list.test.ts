import { posix, win32 } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { allowListWarnings, judgeCommand } from '../../../src/cross-squad/tasks/allow-list.js';

const LIST = ['echo *', 'node scripts/*', 'node *.mjs', 'npm test', 'cat * notes.txt', 'python tools/test-*'];
const SEEDED = { seed: 7, numRuns: 500 };

describe('judgeCommand', () => {
  it.each([
    ['echo', ['echo']],
    ['  echo\ta  b\r\n', ['echo', 'a', 'b']],
    [`echo "a && b" '$(c)' "" --x="y z"`, ['echo', 'a && b', '$(c)', '', '--x=y z']],
    ['echo "C:\\My files\\" \\\\share\\x', ['echo', 'C:\\My files\\', '\\\\share\\x']],
    ['echo main..topic ./... $5', ['echo', 'main..topic', './...', '$5']],
    ['node scripts/a/b.js --fast 1', ['node', 'scripts/a/b.js', '--fast', '1']],
    ['node scripts\\a.js', ['node', 'scripts\\a.js']],
    ['node scripts/a/../b.js', ['node', 'scripts/a/../b.js']],
    ['node a.mjs', ['node', 'a.mjs']],
    ['npm test', ['npm', 'test']],
    ['cat a notes.txt', ['cat', 'a', 'notes.txt']],
  ])('allows %j', (command, argv) => {
    expect(judgeCommand(command, LIST)).toEqual({ allowed: true, argv });
  });

  it.each([
    ['echo test && dir', 'operator "&&"'],
    ...['||', ';', '|', '&', '>', '>>', '<', '('].map((operator) => [`echo a${operator}b`, `operator "${operator}"`]),
    ...['$(', '${', '`', '$HOME'].map((start) => [`echo ${start}`, `substitution "${start}"`]),
    ['echo a\necho b', 'newline'],
    ['echo "a\0"', 'NUL'],
    ["echo it's", 'never closed'],
    [' ', 'no program'],
    ['node scripts/../a.js', 'climbs out of the allowed folder "scripts/"'],
    ['node scripts\\..\\a.js', 'climbs out'],
    ['node scripts/a\\b/../../c.js', 'climbs out'],
    ['node scripts/."."/a.js', 'climbs out'],
    ['node ../a.mjs', 'climbs out'],
    ['node scripts/a.js --out=../x', 'climbs out of the repository'],
    ['python tools/test-a/../deploy.py', 'climbs out'],
    ['node --title=a.mjs', 'the option'],
    ['cat -n notes.txt', 'the option'],
    ['node /a.mjs', 'absolute'],
    ['node C:a.mjs', 'absolute'],
    ['node a.mjs more', 'matches nothing'],
    ['node --version scripts/a.js', 'matches nothing'],
    ['node scripts-old/a.js', 'matches nothing'],
    ['npm test --watch', 'matches nothing'],
    ['"npm test"', 'matches nothing'],
    ['cat a b notes.txt', 'matches nothing'],
  ])('refuses %j', (command, reason) => {
    expect(judgeCommand(command, LIST)).toEqual({ allowed: false, reason: expect.stringContaining(reason) });
  });

  it('allows nothing with an empty list, or with broken patterns', () => {
    expect(judgeCommand('echo a', [])).toEqual({ allowed: false, reason: expect.stringContaining('empty') });
    expect(judgeCommand('echo a', ['', 'echo "*']).allowed).toBe(false);
  });

  it('passes quoted text through unchanged', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab \\/"&|;$`()<>*\né'.split('')) });
    fc.assert(
      fc.property(fc.array(text), (words) => {
        const command = ['echo', ...words.map((word) => `'${word}'`)].join(' ');
        expect(judgeCommand(command, LIST)).toEqual({ allowed: true, argv: ['echo', ...words] });
      }),
      SEEDED,
    );
  });

  it('allows no path that either platform resolves outside the folder', () => {
    const step = fc.tuple(fc.constantFrom('..', '.', 'a', 'b', ''), fc.constantFrom('/', '\\'));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 7 }), (steps) => {
        const path = `scripts/${steps.flat().join('')}x.js`;
        const staysInside = [posix, win32].every((os) => os.normalize(path).startsWith(`scripts${os.sep}`));
        expect(judgeCommand(`node ${path}`, LIST).allowed).toBe(staysInside);
      }),
      SEEDED,
    );
  });
});

describe('allowListWarnings', () => {
  it.each(['*', 'git *', 'gh *', 'git*', 'bash -c *', 'python3.12 *', 'cmd /c *', 'C:\\bin\\PWSH.exe *', 'npm exec *'])(
    'says that %j allows anything',
    (pattern) => {
      expect(allowListWarnings([pattern])).toEqual([expect.stringContaining('allows anything')]);
    },
  );

  it('names a pattern that can never match', () => {
    expect(allowListWarnings(['echo a && echo b'])).toEqual([expect.stringContaining('allows nothing')]);
  });

  it('is quiet about narrow patterns', () => {
    expect(allowListWarnings([...LIST, 'git status', 'node scripts/a.js *', 'gh pr list *'])).toEqual([]);
  });
});
