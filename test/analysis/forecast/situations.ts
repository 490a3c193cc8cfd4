import { git } from '../../support/repository.js';
import type { History } from './history.js';
import { textOf } from './random-history.js';

interface Pair {
  a: string;
  b: string;
  shared: string[];
  conflicts: string[];
  undecided: string[];
}

const KINDS = [
  'repetitive text',
  'CRLF',
  'no final newline',
  'different merge bases',
  'criss-cross merge',
  'moved folder',
  'rename with edits',
  'mode change',
  'symlink',
  'submodule',
] as const;

type Kind = (typeof KINDS)[number];

/** What the random histories must reach. A shortcut can err either way, so each kind needs both verdicts. */
export const SITUATIONS = KINDS.flatMap((kind) => [`${kind}: clean`, `${kind}: conflict`]);

/** Read from the finished repository and the reference's verdicts, not from what the generator meant to do. */
export function situationsIn(history: History, folder: string, pairs: readonly Pair[]) {
  const refs = new Set(pairs.flatMap(({ a, b }) => [a, b]));
  const sideOf = new Map([...refs].map((ref) => [ref, readSide(history, folder, ref)]));
  return pairs.flatMap(({ a, b, shared, conflicts, undecided }) => {
    const sides = [a, b].flatMap((ref) => sideOf.get(ref) ?? []);
    const judged = new Set([...shared.filter((path) => !undecided.includes(path)), ...conflicts]);
    return [...judged].flatMap((path) => {
      const edits = sides.flatMap((side) => side.edits.filter(({ from, to }) => from === path || to === path));
      const kinds = edits.flatMap((edit) => edit.kinds);
      if (edits.length === 2 && edits.every((edit) => edit.isTextEdit)) {
        kinds.push(...textKinds(textOf(history.treeOf(a)[path])));
      }
      if (new Set(sides.map((side) => side.mergeBases)).size > 1) kinds.push('different merge bases');
      if (sides.some((side) => side.mergeBases.includes('\n'))) kinds.push('criss-cross merge');
      const clashes = edits.some(({ from, to }) => conflicts.includes(from) || conflicts.includes(to));
      return kinds.map((kind) => `${kind}: ${clashes || conflicts.includes(path) ? 'conflict' : 'clean'}`);
    });
  });
}

function readSide(history: History, folder: string, ref: string) {
  const mergeBases = git(folder, 'merge-base', '--all', 'main', ref);
  const rows = git(folder, 'diff-tree', '-r', '-M', mergeBases.split('\n')[0] ?? '', ref).split('\n');
  const edits = rows.map((row) => {
    const [record = '', from = '', to = from] = row.slice(1).split('\t');
    const [oldMode = '', newMode = '', before, after, status = ''] = record.split(' ');
    const isFile = oldMode.startsWith('100') && newMode.startsWith('100');
    const oldFolder = from.slice(0, from.lastIndexOf('/') + 1);
    const kinds = holding({
      'rename with edits': status.startsWith('R') && before !== after,
      'moved folder':
        status.startsWith('R') && !Object.keys(history.treeOf(ref)).some((path) => path.startsWith(oldFolder)),
      'mode change': isFile && oldMode !== newMode,
      symlink: [oldMode, newMode].includes('120000'),
      submodule: [oldMode, newMode].includes('160000'),
    });
    return { from, to, kinds, isTextEdit: isFile && status === 'M' && before !== after };
  });
  return { mergeBases, edits };
}

function textKinds(text: string) {
  const rows = text.split('\n');
  return holding({
    'repetitive text': new Set(rows).size * 2 <= rows.length,
    CRLF: text.includes('\r\n'),
    'no final newline': text !== '' && !text.endsWith('\n'),
  });
}

function holding(facts: Partial<Record<Kind, boolean>>) {
  return KINDS.filter((kind) => facts[kind]);
}
