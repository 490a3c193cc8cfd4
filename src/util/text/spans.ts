import type { Token } from 'markdown-it';
import { type Block, DEEPEST, eachBlock, type Parsed } from './parse.js';
import { placeOf } from './parse-inline.js';

/** A part of a text in which GitHub looks for no mention. */
export interface Span {
  start: number;
  end: number;
  kind: 'code block' | 'code' | 'address';
}

function inlineSpans(tokens: readonly Token[]): Span[] {
  const spans: Span[] = [];
  let byReference = false;
  for (const token of tokens) {
    if (token.type === 'link_open' || token.type === 'image') byReference = Boolean(token.meta?.['label']);
    const place = placeOf(token);
    if (!place || (byReference && (token.type === 'link_close' || token.type === 'image'))) continue;
    const kind = token.type === 'code_inline' ? 'code' : 'address';
    spans.push({ start: place.labelEnd ?? place.start, end: place.end, kind });
  }
  return spans;
}

/** The first line from which GitHub may see other blocks than we do: one nested too deeply, or a table cut short. */
function firstDoubtfulLine(blocks: readonly Block[]): number {
  let first = Infinity;
  let tableEnd = -1;
  eachBlock(blocks, ({ type, level, map }) => {
    if (!map) return;
    const isCut = map[0] === tableEnd && (type === 'paragraph_open' || type === 'table_open');
    if (isCut || (type === 'paragraph_open' && level >= DEEPEST)) first = Math.min(first, map[0]);
    if (type === 'table_open') tableEnd = map[1];
  });
  return first;
}

/** The code and the addresses in `markdown`, in order. */
export function spansOf(markdown: string, { blocks, inline }: Parsed): Span[] {
  const source = markdown.replaceAll('\0', '\ufffd');
  const lineStarts = [0];
  for (const { index, 0: ending } of source.matchAll(/\r\n?|\n/g)) lineStarts.push(index + ending.length);
  const startOf = (line: number): number => lineStarts[line] ?? source.length;
  const doubtful = startOf(firstDoubtfulLine(blocks));
  const spans: Span[] = [];
  let cursor = 0;
  // A block's text is its lines without indents, list marks and the like, so it is found a character at a time.
  const locate = (text: string): number[] =>
    text.split('').map((character) => (character === ' ' ? cursor : (cursor = source.indexOf(character, cursor) + 1)));
  eachBlock(blocks, ({ type, map, content }) => {
    if (map) cursor = Math.max(cursor, startOf(map[0]));
    if (map && (type === 'fence' || type === 'code_block' || type === 'reference_definition')) {
      const kind = type === 'reference_definition' ? 'address' : 'code block';
      spans.push({ start: startOf(map[0]), end: startOf(map[1]), kind });
    } else if (content) {
      const ends = locate(content);
      if (type !== 'inline' || !/[`<\]]|:\/\/|www\./i.test(content)) return;
      for (const { start, end, kind } of inlineSpans(inline(content))) {
        spans.push({ start: (ends[start] ?? 0) - 1, end: ends[end - 1] ?? 0, kind });
      }
    }
  });
  return spans.filter(({ end }) => end <= doubtful);
}
