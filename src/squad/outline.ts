import { setImmediate as breathe } from 'node:timers/promises';
import type { Nodes, RootContent } from 'mdast';
import { parseMarkdown } from '../text/prose.js';

export interface Row {
  cells: string[];
  line: number;
}

/** A heading or a table as plain text. `under` holds the titles above it, outermost first. */
export type Block =
  | { kind: 'heading'; text: string; depth: number; line: number; under: string[] }
  | { kind: 'table'; rows: Row[]; under: string[] };

interface Line {
  text: string;
  number: number;
}

/** The parser's time grows with the square of a table's length, so it gets this many lines at a time. */
const WINDOW_LINES = 100;
/** A row with no character that means anything in Markdown. Splitting it is far quicker than parsing it. */
const PLAIN_ROW = /^\|[^\\`*_~<&[\0]*\|$/;
/** A line in bold is a title below every real heading. */
const BOLD_TITLE_DEPTH = 7;

/** The headings and tables of a Markdown file. Those in code, quotations and comments do not count. */
export async function outlineOf(markdown: string): Promise<Block[]> {
  const blocks: Block[] = [];
  let titles: { text: string; depth: number }[] = [];
  for await (const part of topNodes(withoutBlankRows(markdown))) {
    const previous = blocks.at(-1);
    if (Array.isArray(part)) {
      if (previous?.kind === 'table') previous.rows.push(...part);
      continue;
    }
    const { node, lineOf, continued } = part;
    if (node.type === 'table') {
      const rows = node.children.map((row) => ({ cells: row.children.map(textOf), line: lineOf(row) }));
      if (continued && previous?.kind === 'table') previous.rows.push(...rows.slice(1));
      else blocks.push({ kind: 'table', rows, under: titles.map((title) => title.text) });
      continue;
    }
    const depth = titleDepth(node);
    if (depth === undefined) continue;
    titles = titles.filter((title) => title.depth < depth);
    const text = textOf(node);
    if (node.type === 'heading') {
      blocks.push({ kind: 'heading', text, depth, line: lineOf(node), under: titles.map((title) => title.text) });
    }
    titles.push({ text, depth });
  }
  return blocks;
}

/** The index of the column that the earliest matching pattern names, or -1. */
export function columnOf(header: Row, patterns: readonly RegExp[], except = -1): number {
  const names = header.cells.map((cell) => withoutEmoji(cell).toLowerCase());
  const found = patterns.map((pattern) => names.findIndex((name, index) => index !== except && pattern.test(name)));
  return found.find((index) => index >= 0) ?? -1;
}

export function withoutEmoji(text: string): string {
  return text
    .replace(/\p{Extended_Pictographic}|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d|\ufe0f/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** An empty cell, or one that says "none". */
export function isBlank(cell: string): boolean {
  return /^(?:[-–—….\s]*|n\/a|none|tbd)$/i.test(cell);
}

/** Left from Squad's template, such as `{Name}`. */
export function isUnfilled(cell: string): boolean {
  return /^\{[^{}]*\}$/.test(cell);
}

function titleDepth(node: RootContent): number | undefined {
  if (node.type === 'heading') return node.depth;
  const bold = node.type === 'paragraph' && node.children.length === 1 && node.children[0]?.type === 'strong';
  return bold ? BOLD_TITLE_DEPTH : undefined;
}

function textOf(node: Nodes): string {
  return rawText(node).replace(/\s+/g, ' ').trim();
}

function rawText(node: Nodes): string {
  if (node.type === 'html') return /^<br\b/i.test(node.value) ? ', ' : '';
  if (node.type === 'delete') return '';
  if ('children' in node) return node.children.map(rawText).join('');
  return 'value' in node ? node.value : '';
}

/** In Markdown a blank line ends a table, but whoever wrote more rows after it meant them as rows. */
function withoutBlankRows(markdown: string): Line[] {
  const all = markdown.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const kept: Line[] = [];
  let lastFilled = -1;
  for (const [index, text] of all.entries()) {
    const startsTable = /^[\s|:-]+$/.test(all[index + 1] ?? '') && all[index + 1]?.includes('-');
    if (isRow(text) && isRow(kept[lastFilled]?.text ?? '') && !startsTable) kept.length = lastFilled + 1;
    kept.push({ text, number: index + 1 });
    if (text.trim()) lastFilled = kept.length - 1;
  }
  return kept;
}

function isRow(line: string): boolean {
  return line.trimStart().startsWith('|');
}

interface TopNode {
  node: RootContent;
  lineOf(this: void, node: Nodes): number;
  /** More rows of the table before it, under a copy of its header. */
  continued: boolean;
}

function plainRow({ text, number }: Line): Row {
  const cells = text.split('|').slice(1, -1);
  return { cells: cells.map((cell) => cell.replace(/\s+/g, ' ').trim()), line: number };
}

/** A list of rows continues the table before it. */
async function* topNodes(lines: readonly Line[]): AsyncGenerator<TopNode | Row[]> {
  let header: Line[] = [];
  let size = WINDOW_LINES;
  for (let start = 0; start < lines.length; ) {
    // A large file takes seconds, in which the App must still answer webhooks.
    if (start > 0) await breathe();
    const fresh = lines.slice(start, start + size);
    if (header.length > 0 && fresh.every(({ text }) => PLAIN_ROW.test(text))) {
      yield fresh.map(plainRow);
      start += size;
      continue;
    }
    const window = [...header, ...fresh];
    const nodes = parseMarkdown(window.map((line) => line.text).join('\n')).children;
    const last = nodes.at(-1);
    // Nothing is read from a list, so a long one is taken up again at its last item.
    const resumed = last?.type === 'list' ? last.children.at(-1) : last;
    const lastAt = resumed ? indexOf(resumed) : 0;
    const more = start + size < lines.length;
    const cutTable = last?.type === 'table' && last.position?.end.line === window.length;
    // Anything else at the window's end may go on, so the next window starts with it.
    const repeatLast = more && last !== undefined && last.type !== 'table';
    if (repeatLast && lastAt <= header.length) {
      size *= 2;
      continue;
    }
    const lineOf = (node: Nodes): number => window[indexOf(node)]?.number ?? 1;
    for (const node of repeatLast ? nodes.slice(0, -1) : nodes) {
      yield { node, lineOf, continued: header.length > 0 && node === nodes[0] };
    }
    start += repeatLast ? lastAt - header.length : size;
    header = cutTable ? window.slice(lastAt, lastAt + 2) : [];
    size = WINDOW_LINES;
  }
}

function indexOf(node: Nodes): number {
  return (node.position?.start.line ?? 1) - 1;
}
