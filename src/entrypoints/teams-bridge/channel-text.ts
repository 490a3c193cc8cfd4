import { compile } from 'html-to-text';
import { html } from '../../util/text/html.js';

/** Teams refuses a message of about 28 KB, and counts UTF-16. */
const MESSAGE_BYTES = 24_000;
const CUT_NOTICE = '\n… (cut to fit a Teams message)';

const toText = compile({
  wordwrap: false,
  limits: { maxDepth: 100 },
  selectors: [
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
    { selector: 'p', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    { selector: 'img', format: 'skip' },
    { selector: 'table', format: 'dataTable', options: { uppercaseHeaderCells: false } },
    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
  ],
});

/** A message as its sender saw it, but for the `@` that Teams leaves out of a mention. */
export function textOfBody(content: string, isHtml: boolean): string {
  const text = isHtml ? toText(content.replace(/<at\b[^<>]*>@?/gi, '<at>@')) : content;
  return text.replaceAll('\u00a0', ' ').trim();
}

function bytesOf(text: string): number {
  return Math.max(2 * text.length, Buffer.byteLength(JSON.stringify(text)) - 2);
}

/** Escapes by the character, so that a cut splits no escape. */
function escapeToFit(text: string, escape: (character: string, previous: string) => string): string {
  let escaped = '';
  let bytes = 0;
  let previous = '\n';
  for (const character of text.replace(/\r\n?/g, '\n')) {
    const next = escape(character, previous);
    bytes += bytesOf(next);
    if (bytes > MESSAGE_BYTES) return escaped + Array.from(CUT_NOTICE, (each) => escape(each, '')).join('');
    escaped += next;
    previous = character;
  }
  return escaped;
}

/** Plain text as the HTML body of a message, with its lines and indentation. */
export function channelHtml(text: string): string {
  return escapeToFit(text, (character, previous) => {
    if (character === '\n') return '<br>';
    if (character === ' ' && (previous === ' ' || previous === '\n')) return '&nbsp;';
    return html`${character}`.toString();
  });
}

/** Plain text for a card's `TextRun`, which shows it as it is. */
export function cardText(text: string): string {
  return escapeToFit(text, (character) => character);
}
