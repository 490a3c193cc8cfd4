import escapeRegExp from 'escape-string-regexp';
import { unique } from '../../util/collections.js';
import { wordsOf } from '../../analysis/routing/terms.js';

/** A question may have a whole diff piped after it. Its first words say what it is about. */
const MOST_WORDS = 40;
const LONGEST_QUESTION = 4000;

/** A pattern for each word that carries weight. It matches the start of a word, so "auth" finds "authentication". */
export function termsOf(about: string): RegExp[] {
  const opening = about.slice(0, LONGEST_QUESTION);
  const weighty = wordsOf(opening).map(({ key }) => key);
  const numbers = opening.match(/(?<![\w.])\d{2,}(?:-\d+)*\b/g) ?? [];
  const words = weighty.length > 0 ? [...weighty, ...numbers] : opening.split(/\s+/).filter(Boolean);
  return unique(words).slice(0, MOST_WORDS).map(patternOf);
}

function patternOf(word: string): RegExp {
  const stem = escapeRegExp(word.replace(/(?<=[a-z]{4})(?:ing|ed|e|y)$/, ''));
  if (!/^\w/.test(word)) return new RegExp(stem, 'i');
  // As a prefix, "ci" would find "city".
  return new RegExp(`\\b${stem}${word.length < 4 ? String.raw`s?(?![a-z])` : ''}`, 'i');
}

/** The items that hold any term, best first: rare words count more, and so do words in a title. Ties keep their order. */
export function matching<T>(
  items: readonly T[],
  terms: readonly RegExp[],
  textOf: (item: T) => [title: string, body: string],
): T[] {
  const scored = items.map((item) => ({ item, texts: textOf(item), score: 0 }));
  for (const term of terms) {
    const hits = scored.filter(({ texts }) => texts.some((text) => term.test(text)));
    const rarity = Math.log(1 + items.length / hits.length);
    for (const hit of hits) hit.score += rarity * (term.test(hit.texts[0]) ? 1.5 : 1);
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}
