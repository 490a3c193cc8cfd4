import { parseReference, REFERENCE, type Reference } from '../../platform/forge/references.js';
import { type Passage, passagesOf, proseOf, wordsOf } from '../../util/text/prose.js';

const PHRASE = String.raw`(?<!(?:\bnot|n['’]t|\bno longer|\bnever) )\b(?:depends[ -]on|blocked[ -]by)\b`;
const NOUN = String.raw`(?:(?:issues?|prs?|pull requests?)[ \t]+)?`;
/** A remark in brackets may follow a reference: "#1 (the types) and #2". */
const JOINER = String.raw`(?:[ \t]*\([^()\n]{0,200}\))?(?:[ \t,;&+]|\band\b|(?<=,|and)\n){1,12}`;
const IN_A_SENTENCE = new RegExp(
  String.raw`${PHRASE}(?:[ \t]*:)?\s*(${NOUN}${REFERENCE}(?:${JOINER}${NOUN}${REFERENCE})*)`,
  'gi',
);
const BEFORE_A_LIST = new RegExp(String.raw`${PHRASE}(?: (?:these|the following)(?: \w+){0,2})?[ \t:]*$`, 'i');
const FIRST_RUN = new RegExp(`${REFERENCE}(?:${JOINER}${NOUN}${REFERENCE})*`, 'i');
const LINES_OF_REFERENCES = new RegExp(String.raw`${PHRASE}[ \t:]*((?:\n${REFERENCE}.*)+)`, 'gi');

export function keyOf({ repository, number }: Reference): string {
  return `${repository.toLowerCase()}#${number}`;
}

function referencesInRun(run: string): string[] {
  return run.replace(/\([^()]*\)/g, ' ').match(new RegExp(REFERENCE, 'gi')) ?? [];
}

/** What follows an entry's first references is a description, which may mention other issues. */
function inEntries(lines: string): string[] {
  return lines.split('\n').flatMap((line) => referencesInRun(FIRST_RUN.exec(line)?.[0] ?? ''));
}

function underHeadings(passages: readonly Passage[]): string[] {
  return passages.flatMap(({ kind, words, children }, index) => {
    if (kind === 'list' && BEFORE_A_LIST.test(passages[index - 1]?.words ?? '')) return inEntries(words);
    return kind === 'list' || kind === 'item' ? underHeadings(children) : [];
  });
}

/** The prerequisites that a body names in its author's own voice. `home` is the repository that `#12` means. */
export function statedPrerequisites(body: string, home: string): Reference[] {
  if (!/depends[ -]on|blocked[ -]by/i.test(body)) return [];
  const passages = passagesOf(body);
  const prose = wordsOf(passages);
  const blocks = passages.filter(({ kind }) => kind === 'paragraph').map(({ words }) => words);
  const references = [
    ...[...prose.matchAll(IN_A_SENTENCE)].flatMap(([, run = '']) => referencesInRun(run)),
    ...blocks.flatMap((block) => [...block.matchAll(LINES_OF_REFERENCES)].flatMap(([, rows = '']) => inEntries(rows))),
    ...underHeadings(passages),
  ].flatMap((text) => parseReference(text, home) ?? []);
  return [...new Map(references.map((reference) => [keyOf(reference), reference])).values()];
}

const DUPLICATE = new RegExp(String.raw`^duplicate of:?[ \t]+(${REFERENCE})`, 'im');

/** The issue that a "Duplicate of #12" comment names. */
export function statedOriginal(comment: string, home: string): Reference | undefined {
  if (!/duplicate of/i.test(comment)) return undefined;
  return parseReference(DUPLICATE.exec(proseOf(comment))?.[1] ?? '', home);
}
