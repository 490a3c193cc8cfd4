import type { Nodes } from 'mdast';
import { visit } from 'unist-util-visit';
import { WORD_JOINER } from './markdown.js';
import { parseMarkdown } from './prose.js';
import { count } from './words.js';

/** What comes just before the place for a joiner. GitHub looks at rendered text, so entities and escapes count. */
const LIVE =
  /(?<![a-z\d])@(?=\S)|#(?=\d|x[\da-f]+;)|&(?=commat;|num;)|(?<![a-z\d])gh\\?-(?=\d)|^[ \t]*\/(?=tower\b)/gim;
const ITEM_PATH = /(?<=\/)(?:issues|pull|discussions)(?=\\?\/\d)/gi;
const GITHUB_ITEM = /(?<=\/\/)(?:www\.)?github\.com(?=\/[\w.-]+\/[\w.-]+\/(?:issues|pull|discussions)\/\d)/gi;
const LINE_BREAK_TAG = /^<br ?\/?>$/i;
const HTML_ROUNDS = 6;

interface Span {
  start: number;
  end: number;
  kind: 'code' | 'address' | 'html';
}

function spanOf(node: Nodes): Span | undefined {
  const [start, end] = [node.position?.start.offset, node.position?.end.offset];
  if (start === undefined || end === undefined) return undefined;
  if (node.type === 'code' || node.type === 'inlineCode') return { start, end, kind: 'code' };
  if (node.type === 'html') return LINE_BREAK_TAG.test(node.value) ? undefined : { start, end, kind: 'html' };
  if (node.type === 'image' || node.type === 'definition') return { start, end, kind: 'address' };
  if (node.type !== 'link') return undefined;
  const labelEnd = node.children.at(-1)?.position?.end.offset ?? start;
  const isBare = labelEnd >= end - 1;
  return { start: isBare ? start : labelEnd, end, kind: 'address' };
}

function spansOf(markdown: string): Span[] {
  const spans: Span[] = [];
  visit(parseMarkdown(markdown), (node) => {
    const span = spanOf(node);
    if (span) spans.push(span);
  });
  return spans.sort((a, b) => a.start - b.start);
}

function rewrite(markdown: string, spans: Span[], change: (text: string, kind?: Span['kind']) => string): string {
  let result = '';
  let done = 0;
  for (const { start, end, kind } of spans) {
    if (start < done) continue;
    result += change(markdown.slice(done, start)) + change(markdown.slice(start, end), kind);
    done = end;
  }
  return result + change(markdown.slice(done));
}

/** The link still leads there, but leaves no note on the issue that it names. */
function withoutBacklinks(text: string): string {
  return text
    .replace(GITHUB_ITEM, 'redirect.github.com')
    .replace(ITEM_PATH, (word: string, at: number, all: string) =>
      /\/\/redirect\.github\.com\/[\w.-]+\/[\w.-]+\/$/.test(all.slice(Math.max(0, at - 200), at))
        ? word
        : `%${word.charCodeAt(0).toString(16)}${word.slice(1)}`,
    );
}

function defusePart(text: string, kind?: Span['kind']): string {
  if (kind === 'code') return text;
  return withoutBacklinks(kind === 'address' ? text : text.replace(LIVE, `$&${WORD_JOINER}`));
}

function closeFence(markdown: string): string {
  if (!/```|~~~/.test(markdown)) return markdown;
  const last = parseMarkdown(`${markdown}\n\nend`).children.at(-1);
  const fence = last?.type === 'code' && /`{3,}|~{3,}/.exec(markdown.slice(last.position?.start.offset))?.[0];
  return fence ? `${markdown}\n${fence}` : markdown;
}

/**
 * Others' Markdown, still Markdown, but unable to mention, refer to or close an issue, pass for a marker or a command
 * of ours, or swallow what follows it. HTML is shown as text. Put a blank line on either side of the result.
 */
export function defuse(markdown: string): string {
  // These two are looked for in raw text, where being code does not hide them.
  let text = markdown.replace(/^\ufeff+/, '').replace(/<(?=!--\s*squad-tower)|^\s*\/(?=tower\b)/gi, `$&${WORD_JOINER}`);
  // What was inside an HTML block becomes Markdown, which may hold code, or more HTML.
  for (let round = 0; round < HTML_ROUNDS; round += 1) {
    const spans = spansOf(text);
    if (!spans.some(({ kind }) => kind === 'html')) return closeFence(rewrite(text, spans, defusePart));
    const tags = round < HTML_ROUNDS / 2 ? /</ : /</g;
    text = rewrite(text, spans, (part, kind) => (kind === 'html' ? part.replace(tags, `<${WORD_JOINER}`) : part));
  }
  return defuse(text.replace(/<(?!\u2060)/g, `<${WORD_JOINER}`));
}

/** For a title, which is not Markdown, so that nothing in it may be spared as code. */
export function defuseLine(text: string): string {
  return defusePart(text);
}

/** Defused text as it reads, for matching words in it. The result is live again. */
export function withoutJoiners(text: string): string {
  return text.replaceAll(WORD_JOINER, '');
}

/** The source is cut, and then rendered: a cut in the result could open a code span and bring its text to life. */
function cutToFit(markdown: string, maxBytes: number, render: (markdown: string) => string): string {
  let length = Math.min(markdown.length, maxBytes);
  for (;;) {
    const whole = length === markdown.length;
    const lineEnd = markdown.lastIndexOf('\n', length);
    const kept = whole ? markdown : markdown.slice(0, lineEnd > length / 2 ? lineEnd : length).replace(/\p{Cs}$/u, '');
    const note = whole ? '' : `\n\n…and ${count(markdown.length - kept.length, 'more character')} that did not fit.`;
    const result = render(kept) + note;
    const size = Buffer.byteLength(result);
    if (size <= maxBytes) return result;
    if (length <= 0) return '';
    length = Math.max(0, Math.floor((kept.length * maxBytes) / size) - 16);
  }
}

/** `defuse`, cut to fit, with a count of what was left out. */
export function defuseToFit(markdown: string, maxBytes: number): string {
  return cutToFit(markdown, maxBytes, defuse);
}

/** `defuseToFit` as a block quote. */
export function quote(markdown: string, maxBytes: number): string {
  // Quoted first, because the prefix moves tab stops and so changes what counts as code.
  return cutToFit(markdown.trimEnd(), maxBytes, (kept) =>
    defuse(
      kept
        .split(/\r\n?|\n/)
        .map((line) => (line ? `> ${line}` : '>'))
        .join('\n'),
    ),
  );
}
