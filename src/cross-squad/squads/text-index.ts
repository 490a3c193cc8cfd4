import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import { tokensOf, wordsOf } from '../../analysis/routing/terms.js';
import { withoutMarks } from '../../platform/squad/decisions-headings.js';
import { unique } from '../../util/collections.js';
import { createOnce } from '../../util/once.js';

/** A question may have a whole diff piped after it. Its first words say what it is about. */
const MOST_WORDS = 40;
const LONGEST_QUESTION = 4000;
/** As a prefix, "ci" would find "city". */
const SHORTEST_PREFIX = 4;
/** Anything longer is a digest or encoded data. */
const LONGEST_WORD = 64;
const TITLE_WEIGHT = 2;
/** A date stays whole. */
const NUMBER = /(?<![\w.])\d{2,20}(?:-\d{1,20}){0,3}\b/g;

/** The stemmer gives "deploi" for "deploy" and "deploy" for "deployment". */
function stemOf(word: string): string {
  return stemmer(word.slice(0, LONGEST_WORD)).replace(/y$/, 'i');
}

/** As written too, so that a prefix longer than the stem finds it, and in pieces, so that "config" finds `app.config`. */
function formsOf(word: string): string[] {
  return unique([word, ...word.split(/[._]/)].filter(Boolean).flatMap((it) => [stemOf(it), it.slice(0, LONGEST_WORD)]));
}

function tokenize(text: string): string[] {
  return [...tokensOf(text), ...(text.match(NUMBER) ?? [])];
}

/** The stems of the words that carry weight or, where none does, of them all. */
function stemsIn(question: string): string[] {
  const opening = question.slice(0, LONGEST_QUESTION);
  const weighty = [...wordsOf(opening).map(({ written }) => written), ...(opening.match(NUMBER) ?? [])];
  return unique((weighty.length > 0 ? weighty : tokensOf(opening)).map(stemOf)).slice(0, MOST_WORDS);
}

/**
 * Indexes the items once, and gives a function that finds those with any of its words, or with `every` all of them.
 * The best come first: more of the words, rare words, and words in the title. Ties keep their order.
 */
export function indexOf<T>(
  items: readonly T[],
  textOf: (item: T) => [title: string, body: string],
): (words: string, need?: 'any' | 'every') => T[] {
  const once = createOnce();
  const index = new MiniSearch({
    fields: ['title', 'body'],
    tokenize,
    processTerm: (word) => once(word, () => formsOf(word)),
    searchOptions: {
      tokenize: stemsIn,
      processTerm: (stem) => stem,
      prefix: (stem) => stem.length >= SHORTEST_PREFIX,
      boost: { title: TITLE_WEIGHT },
    },
  });
  for (const [id, item] of items.entries()) {
    const [title, body] = textOf(item);
    index.add({ id, title, body });
  }
  return (words, need = 'any') =>
    index
      .search(words, { combineWith: need === 'any' ? 'OR' : 'AND' })
      .sort((a, b) => b.score - a.score || a.id - b.id)
      .flatMap(({ id }) => items.slice(id, id + 1));
}

/** The line of a Markdown text that matches best, else the first that says something. */
export function tellingLine(text: string, words: string): string {
  const lines = text.split('\n', 2000).filter((line) => line.trim() && !/^(?:#|---|\*\*(?:by|date)\b)/i.test(line));
  const [best = lines[0] ?? ''] = indexOf(lines, (line) => ['', line])(words);
  return withoutMarks(best);
}
