import { parser } from '@lezer/python';
import { lineFinder } from '../../../platform/data-files/lines.js';
import { addTo } from '../../../util/collections.js';

type Node = ReturnType<typeof parser.parse>['topNode'];

export interface Import {
  /** The number of leading dots. */
  level: number;
  module: string[];
  /** What follows `from … import`, which may be `*`. */
  name?: string;
  line: number;
  /** The code around it expects that it may fail. */
  optional: boolean;
}

const IMPORT_FAILURE = /\b(?:ImportError|ModuleNotFoundError|(?:Base)?Exception)\b|\bexcept\s*$/;

export function importsOf(text: string): Import[] {
  const lineAt = lineFinder(text);
  const imports: Import[] = [];
  const guards: boolean[] = [];
  const mayGuard = (name: string): boolean => name === 'TryStatement' || name === 'WithStatement';
  parser.parse(text).iterate({
    enter(at) {
      if (mayGuard(at.name)) guards.push(guards.at(-1) === true || expectsFailure(at.node, text));
      if (at.name !== 'ImportStatement') return;
      const optional = guards.at(-1) === true;
      for (const { offset, ...found } of clausesOf(at.node, text))
        imports.push({ ...found, line: lineAt(offset), optional });
    },
    leave(at) {
      if (mayGuard(at.name)) guards.pop();
    },
  });
  return imports;
}

function expectsFailure(statement: Node, text: string): boolean {
  const bodies = statement.getChildren('Body');
  return bodies.some((body, index) =>
    IMPORT_FAILURE.test(text.slice(bodies[index - 1]?.to ?? statement.from, body.from)),
  );
}

function* clausesOf(statement: Node, text: string): Generator<Omit<Import, 'line' | 'optional'> & { offset: number }> {
  const isFrom = statement.firstChild?.name === 'from';
  let level = 0;
  let module: string[] = [];
  let pastImport = false;
  let previous = '';
  for (let node = statement.firstChild; node && !node.type.isError; node = node.nextSibling) {
    const word = text.slice(node.from, node.to);
    const isName = (node.name === 'VariableName' || word === '*') && previous !== 'as';
    if (word === 'import') pastImport = true;
    else if (isFrom && pastImport) {
      if (isName) yield { level, module, name: word, offset: node.from };
    } else if (isName) {
      module = [...module, word];
      if (!isFrom && node.nextSibling?.name !== '.') {
        yield { level, module, offset: node.from };
        module = [];
      }
    } else if (word.startsWith('.') && module.length === 0) level += word.length;
    previous = word;
  }
}

export interface Assignment {
  line: number;
  /** The plain strings in the value, with those of one innermost list or tuple together. */
  strings: string[][];
}

/** What is assigned to each of `names`, outside any function. */
export function assignmentsOf(text: string, names: readonly string[]): Map<string, Assignment> {
  const lineAt = lineFinder(text);
  const found = new Map<string, Assignment>();
  parser.parse(text).iterate({
    enter({ name: kind, node }) {
      if (kind !== 'AssignStatement') return kind !== 'FunctionDefinition';
      const name = text.slice(node.from, node.firstChild?.to);
      const value = node.getChild('AssignOp');
      if (!value || !names.includes(name)) return false;
      const groups = new Map<number | undefined, string[]>();
      for (const at = value.cursor(); at.next() && at.from < node.to; ) {
        if (at.name !== 'String') continue;
        addTo(groups, at.node.parent?.from, text.slice(at.from, at.to).replace(/^\w*["']{1,3}|["']{1,3}$/g, ''));
      }
      found.set(name, { line: lineAt(node.from), strings: [...groups.values()] });
      return false;
    },
  });
  return found;
}
