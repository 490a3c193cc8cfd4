import { posix } from 'node:path';
import { unique } from '../../util/collections.js';
import { printable } from '../../util/text/terminal.js';
import { count, listOf, shorten } from '../../util/text/words.js';
import type { Context } from '../findings/finding.js';

/** Nobody expects a checker to read these. */
const NOT_CODE = /\.(md|txt|rst|png|jpe?g|gif|svg|webp|ico|lock)$/i;

/** How far breakages were looked for, as one printable line. Every view that shows the queue says it. */
export function describeCoverage({ deep }: Pick<Context, 'deep'>): string {
  if (!deep) return 'Breakages were left aside (see --deep).';
  const { breakages, unchecked, checkers, uncovered, pairsLeftOut } = deep;
  if (checkers.length === 0)
    return 'No checker reads these changes, so nothing was checked for breakages. See scan --verify.';
  const unread = uncovered
    .map(({ paths }) => paths.filter((path) => !NOT_CODE.test(path)))
    .filter((it) => it.length > 0);
  const kinds = unique(unread.flat().map((path) => shorten(posix.extname(path) || posix.basename(path), 20))).sort();
  const builtIn = checkers.filter((name) => name !== 'verify');
  const means = [
    ...(builtIn.length > 0 ? [`the ${listOf(builtIn)} checker${builtIn.length > 1 ? 's' : ''}`] : []),
    ...(builtIn.length < checkers.length ? ['your command'] : []),
  ].join(' and ');
  const sentences = [
    `${breakages.length + unchecked.length > 0 ? 'Breakages were looked for' : 'No breakage was found'} with ${means}.`,
    unread.length > 0 &&
      `No checker reads the ${listOf(kinds, 4)} files of ${count(unread.length, 'change')}, so those were not checked.`,
    pairsLeftOut && 'So many changes conflict that some pairs outside the queue were not tried.',
  ];
  return printable(sentences.filter(Boolean).join(' '));
}
