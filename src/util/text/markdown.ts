import { printable } from './terminal.js';
import { count } from './words.js';

/** GitHub refuses bodies and check summaries from 65,536 characters, and may count bytes. */
export const GITHUB_TEXT_BYTES = 60_000;

/** Invisible, and enough to stop GitHub from seeing a mention, a reference or a tag. */
export const WORD_JOINER = '\u2060';

/** Our markers are HTML comments, and are looked for in raw text, where a code span would not hide a forged one. */
function withoutComments(text: string): string {
  return text.replaceAll('<!--', `<${WORD_JOINER}!--`);
}

/** Others' text as an inline code span, in which nothing mentions, links or closes. For a table, wrap it in `table`. */
export function code(text: string): string {
  const content = withoutComments(printable(text)) || ' ';
  const longestRun = (content.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = '`'.repeat(longestRun + 1);
  const padding = /^[` ]|[` ]$/.test(content) && content.trim() ? ' ' : '';
  // An agent's workflow looks for its name in the raw text, where a code span hides nothing.
  return `${fence}${padding}${content}${padding}${fence}`.replace(/\s@/g, `$&${WORD_JOINER}`);
}

/** Others' text as one line of prose, with no formatting, link, mention or issue reference. */
export function plain(text: string): string {
  return withoutComments(printable(text).trim())
    .replace(/[\\`*_[\]<>|~&$!]/g, '\\$&')
    .replace(/[@#]|(?<![a-z\d])gh-|www(?=\.)|:(?=\/\/)/gi, `$&${WORD_JOINER}`)
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2');
}

/** Cells are Markdown already, such as the results of `code` and `plain`. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  // A pipe after an even number of backslashes would end the cell, inside a code span too.
  const cell = (text: string): string =>
    text.replace(/(?<!\\)(\\*)\|/g, (pipe, slashes: string) => (slashes.length % 2 ? pipe : `${slashes}\\|`));
  return [headings, headings.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');
}

/** A bullet for each item, and a count of those past `most`. */
export function bullets(items: readonly string[], most = 20): string {
  const shown = items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
  return shown.map((item) => `- ${item}`).join('\n');
}

export function paragraphs(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Cuts between lines, so that no code span is left open, and says how much was left out. */
export function fit(markdown: string, maxBytes = GITHUB_TEXT_BYTES): string {
  if (Buffer.byteLength(markdown) <= maxBytes) return markdown;
  const lines = markdown.split('\n');
  const note = (left: number): string => `\n\n…and ${count(left, 'more line')} that did not fit.`;
  let room = maxBytes - Buffer.byteLength(note(lines.length));
  const kept = lines.findIndex((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room < 0;
  });
  return lines.slice(0, kept).join('\n') + note(lines.length - kept);
}
