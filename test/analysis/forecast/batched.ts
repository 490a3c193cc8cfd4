import { spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Head } from '../../../src/analysis/forecast/types.js';
import { gitEnvironment } from '../../support/repository.js';
import { GitCrash } from './reference.js';

/**
 * The forecast's merges with no shortcut, as cheaply as git alone allows: one process lands every head, and one more
 * merges each pair in both orders. It writes to the repository.
 */
export function batchedMerges(folder: string, base: string, heads: readonly Head[]) {
  const merges = mergeAll(
    folder,
    heads.map(({ sha }) => `${base} ${sha}`),
  );
  const drafts = mkdtempSync(join(folder, 'landings-'));
  const files = heads.map(({ sha }, index) => {
    const [file, who] = [join(drafts, String(index)), 'Test <test@example.com> 4000000000 +0000'];
    const parents = `parent ${base}\nparent ${sha}`;
    writeFileSync(file, `tree ${merges[index]?.tree}\n${parents}\nauthor ${who}\ncommitter ${who}\n\nLand\n`);
    return file;
  });
  const landings = run(folder, ['hash-object', '-w', '-t', 'commit', '--stdin-paths'], files).split('\n');
  const byRef = new Map(heads.map(({ ref, sha }, at) => [ref, { sha, landing: landings[at], ...merges[at] }]));

  function conflictsOf(pairs: readonly { a: string; b: string }[]) {
    const sides = pairs.map(({ a, b }) => [byRef.get(a), byRef.get(b)]);
    const found = mergeAll(
      folder,
      sides.flatMap(([a, b]) => [`${a?.landing} ${b?.sha}`, `${b?.landing} ${a?.sha}`]),
    );
    return sides.map((both, index) => {
      const behind = both.flatMap((side) => side?.conflicts ?? []);
      const paths = found.slice(2 * index, 2 * index + 2).flatMap(({ conflicts }) => conflicts);
      return [...new Set(paths)].filter((path) => !behind.includes(path)).toSorted((a, b) => (a < b ? -1 : 1));
    });
  }
  return { merges, conflictsOf };
}

function mergeAll(folder: string, questions: readonly string[]) {
  const answers = run(folder, ['merge-tree', '--stdin', '--name-only', '--no-messages', '-z'], questions).split('\0\0');
  return answers.slice(0, -1).map((answer) => {
    const [status, tree, ...paths] = answer.split('\0');
    const conflicts = new Set(paths.map((path) => path.replace(/~[0-9a-f]{40,64}/g, '')));
    return { clean: status === '1', tree, conflicts: [...conflicts].toSorted() };
  });
}

function run(folder: string, args: string[], lines: readonly string[]) {
  const input = lines.map((line) => `${line}\n`).join('');
  const options = { input, env: gitEnvironment, encoding: 'utf8', maxBuffer: Infinity } as const;
  const { status, stdout, stderr } = spawnSync('git', ['-C', folder, ...args], options);
  if (/Assertion|^BUG:/m.test(stderr)) throw new GitCrash(stderr);
  if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
  return stdout;
}
