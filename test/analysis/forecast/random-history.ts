import fc from 'fast-check';
import { lines } from '../../support/repository.js';
import { History, type Tree } from './history.js';

/** Few names, each of which can be a file or a folder, so that changes keep running into each other. */
const PLACES = ['a', 'b', 'c', 'a/a', 'a/b', 'a/n', 'b/a', 'b/n', 'c/n', 'a/d/a', 'a/d/n', 'a/d', 'n', 'n/a', 'n/n/n'];
const BRANCHES = ['main', 'p', 'q', 'r', 's', 't'];
const FILES = ['a/a', 'a/b', 'a/d/a', 'b/a', 'c'];
const LINK = '120000';
const SUBMODULE = '160000';

/**
 * What a history's commits do. Moves send most pairs to a whole merge, so some histories have none or few, and
 * those try the shortcuts.
 */
const MIXES = [
  ['edit', 'edit', 'edit', 'edit', 'edit', 'mode'],
  ['edit', 'edit', 'edit', 'repoint', 'repoint', 'mode', 'add', 'rename-and-edit'],
  ['edit', 'edit', 'edit', 'add', 'add', 'delete', 'rename', 'rename-and-edit', 'move-folder', 'retype'],
  ['edit', 'add', 'add', 'copy', 'delete', 'rename-and-edit', 'move-folder', 'move-folder'],
] as const;

type Action = (typeof MIXES)[number][number];

interface Edit {
  action: number;
  what: number;
  where: number;
  how: number;
}

const choice = fc.nat(9999);
const edit = fc.record({ action: choice, what: choice, where: choice, how: choice });
const step = fc.record({ branch: choice, shape: choice, from: choice, edits: fc.tuple(edit, edit), count: choice });
const content = fc.record({ style: choice, letters: fc.array(fc.nat(3), { minLength: 9, maxLength: 14 }) });
const plan = fc.record({
  mix: fc.constantFrom(...MIXES),
  contents: fc.array(content, { minLength: FILES.length, maxLength: FILES.length }),
  steps: fc.array(step, { minLength: 6, maxLength: 11 }),
});

/** Branches cut from a moving base and from each other, which sometimes merge each other, both ways at once. */
export const randomHistory = fc.noBias(plan).map(({ mix, contents, steps }) => {
  const history = new History().commit('main', {
    ...Object.fromEntries(contents.map((file, index) => [pick(FILES, index), firstText(index, file)])),
    'b/link': { mode: LINK, text: 'target' },
    'b/module': { mode: SUBMODULE, text: '9'.repeat(40) },
  });
  function commit(ref: string, parents: string[], edits: readonly Edit[], start = history.treeOf(pick(parents, 0))) {
    const tree = edits.reduce((files, next) => applyEdit(files, pick(mix, next.action), next), start);
    const cleared = Object.keys(history.treeOf(pick(parents, 0))).map((path) => [path, null]);
    history.commit(ref, { ...Object.fromEntries(cleared), ...tree }, parents);
  }
  const started = ['main'];
  for (const { branch, shape, from, edits, count } of steps) {
    const ref = pick(BRANCHES, branch);
    const other = pick(started, from);
    const some = edits.slice(count % 2);
    if (!started.includes(ref)) {
      commit(ref, [shape % 2 === 0 ? other : 'main'], some);
      started.push(ref);
    } else if (other === ref || shape % 8 > 2) {
      commit(ref, [ref], some);
    } else if (shape % 8 > 0) {
      commit(ref, [ref, other], some, blend(history.treeOf(ref), history.treeOf(other), count));
    } else {
      const rival = ref === 'main' || from % 4 === 0 ? other : 'main';
      commit(ref, [ref], [edits[0]]);
      commit(rival, [rival], [edits[1]]);
      commit(ref, [ref, rival], [], blend(history.treeOf(ref), history.treeOf(rival), count));
      commit(rival, [rival, `${ref}^`], [], blend(history.treeOf(rival), history.treeOf(`${ref}^`), from));
    }
  }
  return history;
});

function firstText(index: number, { style, letters }: { style: number; letters: number[] }) {
  const repeated = letters.map((letter) => pick(['a\n', 'a\n', 'b\n', '\n'], letter)).join('');
  const text = style % 2 ? repeated : lines(letters.length).replaceAll('line', `file ${index} text`);
  const ended = style % 3 ? text : `${text}end`;
  return style % 5 < 2 ? ended.replaceAll('\n', '\r\n') : ended;
}

/** A merge as someone resolved it: the bits of `choices` say which of their files are taken. */
function blend(ours: Tree, theirs: Tree, choices: number) {
  const taken = Object.entries(theirs).filter((_, index) => (choices >> index) & 1);
  return taken.reduce((tree, [path, file]) => put(tree, path, file), ours);
}

function applyEdit(tree: Tree, action: Action, { what, where, how }: Edit): Tree {
  const place = pick(PLACES, where);
  const paths = Object.keys(tree).filter((path) => suits(action, modeOf(tree[path])));
  if (action === 'add' || paths.length === 0) return put(tree, place, `new ${how % 3}\n`);
  const path = pick(paths, what);
  const { [path]: file = '', ...rest } = tree;
  const [mode, text] = [modeOf(file), textOf(file)];
  const target = String(1 + (how % 3)).repeat(40);
  if (action === 'edit') return put(tree, path, { mode, text: editText(text, where, how) });
  if (action === 'delete') return rest;
  if (action === 'rename') return put(rest, place, file);
  if (action === 'rename-and-edit') return put(rest, place, { mode, text: editText(text, what >> 3, how) });
  if (action === 'copy') return put(tree, place, file);
  if (action === 'mode') return put(tree, path, { mode: mode === '100644' ? '100755' : '100644', text });
  if (action === 'repoint') return put(tree, path, { mode, text: target });
  if (action === 'retype') return put(tree, path, { mode: pick(['100755', LINK, SUBMODULE], where), text: target });
  return moveFolder(tree, path.slice(0, path.lastIndexOf('/') + 1), place);
}

function suits(action: Action, mode: string) {
  if (action === 'repoint') return mode === LINK || mode === SUBMODULE;
  return mode.startsWith('100') || !['edit', 'rename-and-edit', 'mode'].includes(action);
}

/** New lines are often copies of the file's own, which leaves a diff several places to put them. */
function editText(text: string, where: number, how: number) {
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  if (how % 17 === 0) return text.endsWith(newline) ? text.slice(0, -newline.length) : text + newline;
  if (how % 31 === 0) return text.replaceAll(newline, newline === '\n' ? '\r\n' : '\n');
  const rows = text.split(newline);
  const added = [pick(rows, how >> 4), pick(rows, how >> 7), `edit ${how % 5}`].filter((_, bit) => (how >> bit) & 1);
  return rows.toSpliced(where % (rows.length + 1), added.length > 0 ? how % 3 : 1, ...added).join(newline);
}

function moveFolder(tree: Tree, folder: string, place: string) {
  const inside = Object.entries(tree).filter(([name]) => folder && name.startsWith(folder));
  const outside = Object.fromEntries(Object.entries(tree).filter(([name]) => !folder || !name.startsWith(folder)));
  return inside.reduce((moved, [name, file]) => put(moved, `${place}/${name.slice(folder.length)}`, file), outside);
}

/** Replaces whatever file or folder is in the way. */
function put(tree: Tree, path: string, file: Tree[string]): Tree {
  const kept = Object.entries(tree).filter(([name]) => !name.startsWith(`${path}/`) && !path.startsWith(`${name}/`));
  return { ...Object.fromEntries(kept), [path]: file };
}

function modeOf(file: Tree[string] | undefined) {
  return typeof file === 'object' ? file.mode : '100644';
}

export function textOf(file: Tree[string] | undefined) {
  return typeof file === 'object' ? file.text : (file ?? '');
}

export function pick<Item>(items: readonly Item[], index: number) {
  const item = items[index % items.length];
  if (item === undefined) throw new Error('Nothing to pick from');
  return item;
}
