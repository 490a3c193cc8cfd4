import escapeRegExp from 'escape-string-regexp';
import { EVERY_TEAM } from '../../cross-squad/signals/types.js';

/** What a person wants of the bridge. */
export type Wish =
  { kind: 'question'; text: string } | { kind: 'directive'; team: string; text: string } | { kind: 'help' };

const SIGNATURE = /^\s*\[Squad Tower ([0-9a-f]{8})\]/;
/** "tell me about…" is a question. */
const TELL = /^tell\s+(?!(?:me|us)(?![\p{L}\p{N}_-]))(?:"([^"]+)"|(\S+?))[:,]?(?:\s+([\s\S]*))?$/iu;
/** As people say it: "the frontend team to…", "frontend team: …", "all teams that…", "everyone…". */
const SPOKEN = [
  /^tell\s+(?:(?:all(?:\s+the)?|every|each)\s+(?:team|squad)s?|every(?:one|body))(?:[:,]?\s+(?<text>[\s\S]*))?$/iu,
  /^tell\s+the\s+(?<team>(?:\S{0,99}[^\s:,]\s(?!(?:to|that|the)\s)){0,3}?\S{1,99})\s(?:team|squad)(?:[:,]?\s+(?<text>[\s\S]*))?$/iu,
  /^tell\s+(?!(?:me|us)\s)(?<team>\S{1,99})\s(?:team|squad)(?:[:,]\s+|\s+(?=(?:to|that)\s))(?<text>[\s\S]*)$/iu,
  /^tell\s+the\s+(?<team>\S{1,99}?)(?:[:,]?\s+(?<text>[\s\S]*))?$/iu,
];

/** We post as the signed-in person, so only the text can tell our messages from theirs. First, where no cut reaches. */
export function signed(reference: string, text: string): string {
  return `[Squad Tower ${reference}] ${text}`;
}

/** The reference in a message that a bridge posted. */
export function referenceIn(text: string): string | undefined {
  return SIGNATURE.exec(text)?.[1];
}

/** Not within an e-mail address, nor the start of a longer name such as `@name-two`. */
function mentionOf(name: string): RegExp {
  const literal = escapeRegExp(name).replace(/\s+/g, '\\s+');
  return new RegExp(`(?<![\\p{L}\\p{N}_/])@${literal}(?![-./]?[\\p{L}\\p{M}\\p{N}_])`, 'iu');
}

/** `undefined` when the text is not for `name`. A directive must open the message, so that a quoted one is not sent. */
export function wishIn(text: string, name: string): Wish | undefined {
  const mention = mentionOf(name).exec(text);
  if (!mention) return undefined;
  if (text.slice(0, mention.index).trim()) return { kind: 'question', text: text.trim() };
  const rest = text
    .slice(mention.index + mention[0].length)
    .replace(/^[\s:,]+/, '')
    .trim();
  if (/^(?:help|tell)?[.?!]*$/i.test(rest)) return { kind: 'help' };
  const order = rest.replace(/^please,?\s+/i, '');
  const spoken = SPOKEN.map((pattern) => pattern.exec(order)?.groups).find(Boolean);
  const tell = TELL.exec(order);
  if (!tell) return { kind: 'question', text: rest };
  const [, quoted, word = '', plain] = tell;
  const team = spoken ? (spoken['team'] ?? EVERY_TEAM) : (quoted ?? word);
  const directive = (spoken ? spoken['text'] : plain)?.replace(/^to\s+/, '');
  return directive ? { kind: 'directive', team, text: directive } : { kind: 'help' };
}

export function helpFor(name: string): string {
  return `Ask a question with "@${name} QUESTION". Send a team a directive with "@${name} tell TEAM TEXT"; TEAM may be "all".`;
}
