import { errorsIn } from '../../util/problem.js';
import { wrap } from '../../util/text/columns.js';
import type { Screen } from '../../util/text/screen.js';
import { SCREEN_LINES } from '../../util/text/screen.js';
import { printable } from '../../util/text/terminal.js';
import { listOf } from '../../util/text/words.js';
import { type Ranking, rank } from '../../analysis/changes/pairs.js';
import { foldedPairs, overview, shortNameOf, uncheckedLanes } from './ranking-words.js';
import { type Section, sectionsOf } from './terminal-sections.js';
import type { ScanResult } from '../../analysis/changes/types.js';

/** One screen that says what to do, the most urgent first, with counts of what did not fit. */
export function renderScan(result: ScanResult, screen: Screen): string {
  const { colors, columns } = screen;
  const ranking = rank(result);
  const title = `${colors.bold(printable(result.repository))}: ${overview(result)}`;
  const top = [title, ...allClear(result, ranking).map(colors.green)].flatMap((line) => wrap(line, columns));
  const notes = closingNotes(result, ranking).flatMap((note) => wrap(colors.dim(note), columns));
  const bottom = notes.length > 0 ? ['', ...notes] : [];
  const room = SCREEN_LINES - top.length - bottom.length;
  return [...top, ...shareOut(sectionsOf({ ...screen, result, ranking }), room, screen), ...bottom].join('\n');
}

function allClear(result: ScanResult, ranking: Ranking): string[] {
  if (result.changes.length === 0) return ['No open change was found.'];
  const conflicting = ranking.behind.length > 0 || result.pairs.some(({ conflicts }) => conflicts.length > 0);
  if (conflicting || ranking.outOfLane.length > 0) return [];
  // Lanes that could not be read, or that applied to no change, were not passed.
  const judged = errorsIn(result.problems).length === 0 && result.changes.some(({ team }) => team !== null);
  return [judged ? 'No conflicts, and nothing is out of lane.' : 'No conflicts.'];
}

function closingNotes(result: ScanResult, ranking: Ranking): string[] {
  if (result.changes.length === 0) return [];
  const folded = foldedPairs(ranking);
  return [
    ranking.landed.length > 0 && `Already landed: ${listOf(ranking.landed.map(shortNameOf), 2)}.`,
    folded.length > 0 && `Also: ${folded.join('; ')}.`,
    uncheckedLanes(result),
    result.teams.length === 0 && result.problems.length === 0 && 'To check lanes too, run: squad-tower init',
    'See everything with --html FILE or --json.',
  ].filter((note) => note !== false);
}

/** Every section keeps its heading. Items are dealt out in rounds, so that a long list cannot crowd out the others. */
function shareOut(sections: readonly Section[], room: number, screen: Screen): string[] {
  const slots = sections.map((section) => ({ section, shown: 0, lines: linesOf(section, 0, screen) }));
  let free = room - slots.reduce((sum, { lines }) => sum + lines.length, 0);
  const deal = (slot: (typeof slots)[number]): boolean => {
    if (slot.shown === slot.section.size) return false;
    const lines = linesOf(slot.section, slot.shown + 1, screen);
    const cost = lines.length - slot.lines.length;
    if (cost > Math.max(0, free)) return false;
    free -= cost;
    slot.shown += 1;
    slot.lines = lines;
    return true;
  };
  for (const slot of slots) deal(slot);
  const byShare = slots.flatMap((slot) => Array.from({ length: slot.section.share }, () => slot));
  for (const round of [byShare, slots]) {
    let waiting = round;
    while (waiting.length > 0) waiting = waiting.filter(deal);
  }
  return slots.flatMap(({ lines }) => lines);
}

function linesOf(section: Section, shown: number, { colors, columns }: Screen): string[] {
  const heading = ['', ...wrap(section.heading, columns)];
  if (shown === 0) return heading;
  const left = section.size - shown;
  const more = left > 0 ? wrap(colors.dim(`and ${left.toLocaleString('en-US')} more`), columns, '  ') : [];
  return [...heading, ...section.lines(shown), ...more];
}
