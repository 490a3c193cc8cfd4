import type { Assessment } from '../../analysis/assessment/assessment.js';
import { type Place, placesOf } from '../../analysis/assessment/places.js';
import { wrap } from '../../util/text/columns.js';
import { toText } from '../../util/text/phrase.js';
import type { Screen } from '../../util/text/screen.js';
import { printable } from '../../util/text/terminal.js';
import { hasLines, NO_LINES, numberedLines, quotesLines, sideHeading } from './wording.js';

function fileLines(place: Place, base: string, { colors }: Screen): string[] {
  const path = `  ${colors.bold(printable(place.path))}`;
  if (!hasLines(place)) return [`${path} ${colors.dim(`(${NO_LINES})`)}`];
  const sides = place.sides.flatMap((side) => [
    `    ${colors.cyan(sideHeading(side, base))}`,
    ...numberedLines(side).map(([number, text]) => `    ${colors.dim(`${number.padStart(5)} │`)} ${text}`),
  ]);
  return [path, ...sides];
}

/** Every conflict with both sides' text, however many screens that takes. */
export function renderConflictLines({ findings, places }: Assessment, screen: Screen): string[] {
  return findings.flatMap((finding) => {
    const { changes, message } = finding;
    const files = quotesLines(finding) ? placesOf(places, changes) : [];
    if (files.length === 0) return [];
    const heading = wrap(screen.colors.bold(printable(toText(message))), screen.columns);
    return ['', ...heading, ...files.flatMap((place) => fileLines(place, changes[0]?.base ?? '', screen))];
  });
}
