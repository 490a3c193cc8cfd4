import { code, plain } from './markdown.js';

export interface Piece {
  /** `words` are ours. `text` and `code` may be anyone's, so each view escapes them. */
  kind: 'words' | 'text' | 'code';
  value: string;
  /** The ref of the change that it names, for a view that can link to it. */
  ref?: string;
}

/** A sentence, or part of one, that is written once and shown as text, Markdown or HTML. */
export type Phrase = readonly Piece[];

/** A template whose strings count as others' text. `false` and `undefined` give nothing. */
export function say(parts: TemplateStringsArray, ...values: readonly (Phrase | string | false | undefined)[]): Phrase {
  return parts.flatMap((part, index): Phrase => {
    const value = values[index] || [];
    return [...asWords(part), ...(typeof value === 'string' ? [{ kind: 'text', value } as const] : value)];
  });
}

/** Only for what holds nobody else's text, such as `#12`. */
export function asWords(value: string): Phrase {
  return value ? [{ kind: 'words', value }] : [];
}

export function asCode(value: string): Phrase {
  return [{ kind: 'code', value }];
}

/** "a, b and c", or "a, b and 7 more" past `most`. */
export function sayList<T>(items: readonly T[], name: (item: T) => Phrase, most = 3, conjunction = 'and'): Phrase {
  const shown = items.slice(0, most).map((item) => name(item));
  if (items.length > most) shown.push(asWords(`${(items.length - most).toLocaleString('en-US')} more`));
  const before = (index: number): string => (index === shown.length - 1 ? ` ${conjunction} ` : ', ');
  return shown.flatMap((phrase, index) => (index === 0 ? phrase : [...asWords(before(index)), ...phrase]));
}

/** Not escaped: for JSON, and for a terminal once it has been through `printable`. */
export function toText(phrase: Phrase): string {
  return phrase.map(({ value }) => value).join('');
}

export function toMarkdown(phrase: Phrase): string {
  return phrase.map(({ kind, value }) => (kind === 'words' ? value : (kind === 'code' ? code : plain)(value))).join('');
}
