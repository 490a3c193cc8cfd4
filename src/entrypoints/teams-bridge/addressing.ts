import escapeRegExp from 'escape-string-regexp';

/** What a person wants of the bridge. */
export type Wish =
  { kind: 'question'; text: string } | { kind: 'directive'; team: string; text: string } | { kind: 'help' };

const SIGNATURE = /^\s*\[Squad Tower ([0-9a-f]{8})\]/;
/** "tell me about…" is a question. */
const TELL = /^tell\s+(?!(?:me|us)(?![\p{L}\p{N}_-]))(?:"([^"]+)"|(\S+?))[:,]?(?:\s+([\s\S]*))?$/iu;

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
  const tell = TELL.exec(rest);
  if (!tell) return { kind: 'question', text: rest };
  const [, quoted, word = '', directive] = tell;
  return directive ? { kind: 'directive', team: quoted ?? word, text: directive } : { kind: 'help' };
}

export function helpFor(name: string): string {
  return `Ask a question with "@${name} QUESTION". Send a team a directive with "@${name} tell TEAM TEXT"; TEAM may be "all".`;
}
