import { splitCommand } from './allow-list-split.js';

/** One argument is a whole command line. Several are joined so that a worker splits them into the same again. */
export function commandLineOf(words: readonly string[]): string {
  return words.length === 1 ? words.join('') : words.map(quoted).join(' ');
}

function quoted(word: string): string {
  const split = splitCommand(word);
  if ('argv' in split && split.argv[0] === word) return word;
  return word.includes('"') && !word.includes("'") ? `'${word}'` : `"${word.replaceAll('"', `"'"'"`)}"`;
}
