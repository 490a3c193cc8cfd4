import { getNodeValue, type Node as JsonNode, type ParseError, parseTree } from 'jsonc-parser';
import { LRUCache } from 'lru-cache';
import { isMap, isNode, isScalar } from 'yaml';
import { yamlDocument } from '../../util/text/yaml.js';
import type { Format } from './methods.js';

/** A key with all of its text, so that moving it moves its comments and spacing. */
export interface Entry {
  key: string;
  /** The space and comments before the key. */
  lead: string;
  /** From the key to the end of its value. */
  body: string;
  /** A comment on the same line. */
  trail: string;
  /** `body` again, where the value has keys of its own. */
  inner?: Mapping;
}

export interface Mapping {
  head: string;
  entries: Entry[];
  tail: string;
  commas: 'none' | 'between' | 'after';
}

interface Outline {
  data: unknown;
  /** Missing where the file is a list or one value. */
  top?: Mapping;
}

/** Where a parser found a value. `braces` is missing in YAML's block style. */
interface Span {
  end: number;
  members?: (Span & { key: string; start: number })[];
  braces?: { open: number };
}

const AFTER_VALUE = /(,)?([ \t]*(?:#.*|\/\/.*|\/\*.*?\*\/(?=[ \t]*$)))?/my;

export function textOf({ head, entries, tail, commas }: Mapping): string {
  const hasComma = (at: number): boolean => commas === 'after' || (commas === 'between' && at < entries.length - 1);
  return (
    head + entries.map(({ lead, body, trail }, at) => lead + body + (hasComma(at) ? ',' : '') + trail).join('') + tail
  );
}

/** `undefined` for a mapping that could not be put together again as it was, which is then treated as one value. */
function cut(text: string, start: number, { members, braces, end }: Span, keyEnd = start): Mapping | undefined {
  if (!members || new Set(members.map(({ key }) => key)).size < members.length) return undefined;
  let at = braces ? braces.open + 1 : keyEnd;
  const mapping: Mapping = { head: text.slice(start, at), entries: [], tail: '', commas: braces ? 'between' : 'none' };
  for (const member of members) {
    const inner = cut(text, member.start, member, text.indexOf('\n', member.start));
    const body = inner ? textOf(inner) : text.slice(member.start, member.end).trimEnd();
    AFTER_VALUE.lastIndex = member.start + body.length;
    const [after = '', comma, trail = ''] = AFTER_VALUE.exec(text) ?? [];
    mapping.entries.push({ key: member.key, lead: text.slice(at, member.start), body, trail, inner });
    at = member.start + body.length + after.length;
    if (comma && member === members.at(-1)) mapping.commas = 'after';
  }
  if (braces) mapping.tail = text.slice(at, end);
  return text.startsWith(textOf(mapping), start) ? mapping : undefined;
}

function jsonSpan({ type, offset, length, children = [] }: JsonNode): Span {
  if (type !== 'object') return { end: offset + length };
  const members = children.flatMap(({ offset: start, children: [key, value] = [] }) =>
    value ? [{ ...jsonSpan(value), key: String(key?.value), start }] : [],
  );
  return { end: offset + length, members, braces: { open: offset } };
}

function yamlSpan(node: unknown): Span | undefined {
  if (!isNode(node) || !node.range) return undefined;
  const [open, end] = node.range;
  if (!isMap(node)) return { end };
  const members = node.items.flatMap(({ key, value }) => {
    const span = yamlSpan(value);
    return span && isScalar(key) && key.range ? [{ ...span, key: String(key.value), start: key.range[0] }] : [];
  });
  return members.length < node.items.length ? { end } : { end, members, braces: node.flow ? { open } : undefined };
}

function parse(format: Format, text: string): { data: unknown; span?: Span } | undefined {
  if (format === 'YAML') {
    const document = yamlDocument(text);
    return document.errors.length > 0 ? undefined : { data: document.toJS(), span: yamlSpan(document.contents) };
  }
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  return root && errors.length === 0 ? { data: getNodeValue(root), span: jsonSpan(root) } : undefined;
}

function read(format: Format, text: string): Outline | undefined {
  try {
    const parsed = parse(format, text);
    const top = parsed?.span && cut(text, 0, parsed.span);
    if (top) top.tail += text.slice(textOf(top).length);
    return parsed && { data: parsed.data, top };
  } catch (error) {
    // Nested too deeply, or with aliases that are missing or multiply without end.
    if (error instanceof RangeError || error instanceof ReferenceError) return undefined;
    throw error;
  }
}

/** One version of a busy file meets that of every other change. */
const known = new LRUCache<string, { outline?: Outline }>({ maxSize: 4e6, sizeCalculation: (_, key) => key.length });

/** `undefined` if it does not parse as one document. The result is shared, and must not be changed. */
export function outlineOf(format: Format, text: string): Outline | undefined {
  const found = known.get(format + text) ?? { outline: read(format, text) };
  known.set(format + text, found);
  return found.outline;
}
