import type { Assessment } from '../../analysis/assessment/assessment.js';
import type { Place } from '../../analysis/assessment/places.js';
import type { Change } from '../../analysis/changes/types.js';
import type { Finding } from '../../analysis/findings/finding.js';
import { numbered } from '../../platform/forge/numbers.js';
import { printable } from '../../util/text/terminal.js';
import { count, describeLines } from '../../util/text/words.js';

/** Wording that the terminal and the page share. Everything returned is one printable line. */

export function longNameOf(change: Change): string {
  return printable(change.pull ? `${numbered(change.pull.number)} ${change.ref}` : change.ref);
}

export function shortNameOf(change: Change): string {
  return change.pull ? numbered(change.pull.number) : printable(change.ref);
}

/** Empty without a team or a guess. A guess is marked as one. */
export function teamOf(change: Change): string {
  if (change.teams.length > 0) return printable(change.teams.join(' + '));
  return change.guessedTeam === null ? '' : `maybe ${printable(change.guessedTeam)}`;
}

export function overview({ scan, changes, team }: Assessment): string {
  const base = `base ${printable(scan.base)} at ${scan.baseSha.slice(0, 7)}`;
  if (team !== undefined) {
    const own = changes.filter(({ teams }) => teams.includes(team)).length;
    return `${count(own, 'change')} of ${printable(team)}, meeting ${count(changes.length - own, 'other')}, ${base}`;
  }
  const teams = scan.teams.length > 0 ? count(scan.teams.length, 'team') : 'no teams';
  return `${count(changes.length, 'change')}, ${teams}, ${base}`;
}

export function uncheckedLanes({ scan, changes }: Assessment): string | false {
  const teamless = changes.filter(({ team, landed }) => team === null && !landed).length;
  return scan.teams.length > 0 && teamless > 0 && `No team, so no lane check, for ${count(teamless, 'change')}.`;
}

/** Counts of the pairs that no finding names. */
export function foldedPairs({ pairs }: Assessment): string[] {
  const phrases = [
    ['clean', 'sharing files that merge cleanly'],
    ['routine', 'sharing only lock files or Squad state'],
  ] as const;
  return phrases.flatMap(([kind, phrase]) => {
    const amount = pairs.filter((ranked) => ranked.kind === kind).length;
    return amount > 0 ? [`${count(amount, 'pair')} ${phrase}`] : [];
  });
}

export const NO_LINES = 'no lines to show: it is deleted, moved, binary or very large';

type Side = Place['sides'][number];

export function hasLines({ sides }: Place): boolean {
  return sides.some(({ ranges }) => ranges.length > 0);
}

export function sideHeading({ change, ranges }: Side, base: string): string {
  return `${change ? longNameOf(change) : printable(base)}, ${describeLines(ranges) || 'under another path'}`;
}

/** A side's text, each line with its number. What is cut or skipped is a row without one. */
export function numberedLines({ ranges, excerpts = [] }: Side): [number: string, text: string][] {
  const rows = excerpts.flatMap(({ start, end, lines }, index) => {
    const left = end - start + 1 - lines.length;
    const numbered = lines.map((line, at): [string, string] => [String(start + at), printable(line)]);
    if (left > 0) numbered.push(['', `… ${count(left, 'more line')}`]);
    else if (index < excerpts.length - 1) numbered.push(['', '…']);
    return numbered;
  });
  const left = ranges.length - excerpts.length;
  return rows.length > 0 && left > 0 ? [...rows, ['', `… ${count(left, 'more place')}`]] : rows;
}

/** Whether someone has lines to resolve for it. */
export function quotesLines({ detector }: Finding): boolean {
  return detector.kind === 'conflict' || detector.kind === 'base-conflict';
}
