import { eachBlock, parseMarkdown } from '../../util/text/parse.js';

const KEYS = 'from|source|to|origin|hops|routing(?:[ _]hint)?|(?:request[ _])?type|query|response[ _]format';
const KEY = String.raw`[ \t]{0,3}(?:[-*+] +)?(?:(\*\*?|__?)(${KEYS})(?::\1|\1 ?:)|(${KEYS}) ?:)`;
const FIELD = new RegExp(`^${KEY}(.*)$`, 'is');
const FIELD_AFTER_ESCAPE = new RegExp(String.raw`\\n${KEY}`, 'i');

const SPELLINGS: Record<string, string> = { 'routing hint': 'routing', 'request type': 'type' };

export interface Field {
  /** In lower case, in its shortest spelling. */
  key: string;
  value: string;
}

export function fieldIn(line: string): Field | undefined {
  const [, , emphasised, bare, value = ''] = FIELD.exec(line) ?? [];
  const key = (emphasised ?? bare)?.toLowerCase().replace('_', ' ');
  return key === undefined ? undefined : { key: SPELLINGS[key] ?? key, value: value.trim() };
}

/** A value without the code span or emphasis around it. */
export function bareValue(value: string): string {
  return (/^(`{1,16}|\*\*?|__?)(.+)\1$/s.exec(value)?.[2] ?? value).trim();
}

/** A shell leaves `\n` between double quotes as it is. Only lines of fields are split, so `C:\new` in prose stays. */
export function withRealLineBreaks(body: string): string {
  const lines = body.split('\n');
  const isJoined = (line: string): boolean => FIELD_AFTER_ESCAPE.test(line) || (lines.length === 1 && FIELD.test(line));
  const quoted = body.includes('\\n') ? quotedLines(body) : new Set();
  return lines
    .map((line, index) => (!quoted.has(index) && isJoined(line) ? line.replace(/(?:\\r)?\\n/g, '\n') : line))
    .join('\n');
}

/** The indexes of lines that are code, a quotation or hidden, and so not the author's own fields. */
export function quotedLines(body: string): Set<number> {
  const lines = new Set<number>();
  let done = 0;
  eachBlock(parseMarkdown(body).blocks, ({ type, level, content, map }) => {
    const hidden = type === 'html_block' && level === 0 && content.startsWith('<!--');
    if (!map || !(hidden || type === 'fence' || type === 'code_block' || type === 'blockquote_open')) return;
    for (done = Math.max(done, map[0]); done < map[1]; done += 1) lines.add(done);
  });
  return lines;
}
