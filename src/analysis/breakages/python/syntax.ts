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
  /** It is no statement, but a use such as `module.name` of something imported, which may not be a module at all. */
  attribute?: boolean;
}

type Clause = Pick<Import, 'level' | 'module' | 'name'> & { offset: number; alias: string };

const IMPORT_FAILURE = /\b(?:(?:Import|ModuleNotFound|Attribute)Error|(?:Base)?Exception)\b|\bexcept\s*$/;

export function importsOf(text: string): Import[] {
  const lineAt = lineFinder(text);
  const imports: Import[] = [];
  const guards: boolean[] = [];
  const attributes = new Attributes(text);
  const mayGuard = (name: string): boolean => name === 'TryStatement' || name === 'WithStatement';
  parser.parse(text).iterate({
    enter(at) {
      if (mayGuard(at.name)) guards.push(guards.at(-1) === true || expectsFailure(at.node, text));
      const optional = guards.at(-1) === true;
      if (at.name === 'VariableName' && attributes.heads.has(text.slice(at.from, at.to)))
        attributes.see(at.node, { line: lineAt(at.from), optional });
      if (at.name !== 'ImportStatement') return true;
      for (const clause of clausesOf(at.node, text)) {
        const { offset, alias: _alias, ...found } = clause;
        imports.push({ ...found, line: lineAt(offset), optional });
        attributes.bind(clause, optional);
      }
      return false;
    },
    leave(at) {
      if (mayGuard(at.name)) guards.pop();
    },
  });
  return [...imports, ...attributes.uses()];
}

/** Collects the uses of what a file imports. A name that may also stand for something else gives none. */
class Attributes {
  /** By the first word of each imported name. */
  readonly heads = new Map<string, Import[]>();
  private readonly bound = new Map<string, Pick<Import, 'level' | 'module'>>();
  private readonly unsure = new Set<string>();

  constructor(private readonly text: string) {}

  bind({ level, module, name, alias }: Clause, optional: boolean): void {
    const [head = ''] = alias.split('.');
    const target = { level, module: name ? [...module, name] : module };
    if (optional || JSON.stringify(this.bound.get(alias) ?? target) !== JSON.stringify(target)) this.unsure.add(head);
    this.bound.set(alias, target);
    this.heads.set(head, this.heads.get(head) ?? []);
  }

  see(variable: Node, where: Pick<Import, 'line' | 'optional'>): void {
    const words = [this.text.slice(variable.from, variable.to)];
    const [head = ''] = words;
    let use: Import | undefined;
    for (let node: Node | null = variable; node?.nextSibling?.name === '.'; node = node.parent) {
      const name = this.text.slice(node.nextSibling.nextSibling?.from, node.parent?.to);
      const target = this.bound.get(words.join('.'));
      const isSet = node.parent?.nextSibling?.name === 'AssignOp';
      if (target) use = isSet || !/^(?!__)\w+$/.test(name) ? undefined : { ...target, ...where, name, attribute: true };
      words.push(name);
    }
    if (words.length === 1) this.unsure.add(head);
    else if (use) this.heads.get(head)?.push(use);
  }

  uses(): Import[] {
    return [...this.heads].flatMap(([head, uses]) => (this.unsure.has(head) ? [] : uses));
  }
}

function expectsFailure(statement: Node, text: string): boolean {
  const bodies = statement.getChildren('Body');
  return bodies.some((body, index) =>
    IMPORT_FAILURE.test(text.slice(bodies[index - 1]?.to ?? statement.from, body.from)),
  );
}

function* clausesOf(statement: Node, text: string): Generator<Clause> {
  const isFrom = statement.firstChild?.name === 'from';
  let level = 0;
  let module: string[] = [];
  let pastImport = false;
  let previous = '';
  for (let node = statement.firstChild; node && !node.type.isError; node = node.nextSibling) {
    const word = text.slice(node.from, node.to);
    const isName = (node.name === 'VariableName' || word === '*') && previous !== 'as';
    const renamed = node.nextSibling?.name === 'as' ? node.nextSibling.nextSibling : null;
    const alias = renamed && text.slice(renamed.from, renamed.to);
    if (word === 'import') pastImport = true;
    else if (isFrom && pastImport) {
      if (isName) yield { level, module, name: word, offset: node.from, alias: alias ?? word };
    } else if (isName) {
      module = [...module, word];
      if (!isFrom && node.nextSibling?.name !== '.') {
        yield { level, module, offset: node.from, alias: alias ?? module.join('.') };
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
