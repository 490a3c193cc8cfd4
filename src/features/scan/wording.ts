import type { Assessment } from '../../analysis/assessment/assessment.js';
import type { Change } from '../../analysis/changes/types.js';
import { printable } from '../../util/text/terminal.js';
import { count } from '../../util/text/words.js';

/** Wording that the terminal and the page share. Everything returned is one printable line. */

export function longNameOf(change: Change): string {
  return printable(change.pull ? `#${change.pull.number} ${change.ref}` : change.ref);
}

export function shortNameOf(change: Change): string {
  return change.pull ? `#${change.pull.number}` : printable(change.ref);
}

/** Empty without a team or a guess. A guess is marked as one. */
export function teamOf(change: Change): string {
  if (change.teams.length > 0) return printable(change.teams.join(' + '));
  return change.guessedTeam === null ? '' : `maybe ${printable(change.guessedTeam)}`;
}

export function overview({ scan, changes }: Assessment): string {
  const teams = scan.teams.length > 0 ? count(scan.teams.length, 'team') : 'no teams';
  return `${count(changes.length, 'change')}, ${teams}, base ${printable(scan.base)} at ${scan.baseSha.slice(0, 7)}`;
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
