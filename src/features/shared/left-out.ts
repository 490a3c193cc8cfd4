import { DORMANT_DAYS } from '../../analysis/changes/dormant.js';
import type { LeftOut } from '../../analysis/changes/facts.js';
import { printable } from '../../util/text/terminal.js';
import { count, listOf } from '../../util/text/words.js';

/** Printable sentences on the branches that a view does not show. */
export function describeLeftOut({ dormant, longLived }: LeftOut = { dormant: [], longLived: [] }): string[] {
  return [
    dormant.length > 0 &&
      `Left out: ${count(dormant.length, 'dormant branch', 'dormant branches')}, over ${DORMANT_DAYS} days older than the newest commit. See --all.`,
    longLived.length > 0 && `Long-lived, so not work to land: ${printable(listOf(longLived, 3))}.`,
  ].filter((sentence) => sentence !== false);
}
