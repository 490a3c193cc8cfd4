import { printable } from '../../util/text/terminal.js';
import { count, listOf } from '../../util/text/words.js';
import type { RankedPair, Ranking } from '../../analysis/changes/pairs.js';
import type { ScannedChange, ScanResult } from '../../analysis/changes/types.js';

/** Wording that the terminal and the page share. Everything returned is one printable line. */

export function nameOf(change: ScannedChange): string {
  return printable(change.pull ? `#${change.pull.number} ${change.ref}` : change.ref);
}

export function shortNameOf(change: ScannedChange): string {
  return change.pull ? `#${change.pull.number}` : printable(change.ref);
}

/** Empty without a team or a guess. A guess is marked as one. */
export function teamOf(change: ScannedChange): string {
  if (change.teams.length > 0) return printable(change.teams.join(' + '));
  return change.guessedTeam === null ? '' : `maybe ${printable(change.guessedTeam)}`;
}

export function ownersOf(owners: readonly string[]): string {
  return owners.length > 0 ? `owned by ${listOf(owners.map(printable), 3)}` : 'part of the rules for all teams';
}

export function overview(result: ScanResult): string {
  const teams = result.teams.length > 0 ? count(result.teams.length, 'team') : 'no teams';
  return `${count(result.changes.length, 'change')}, ${teams}, base ${printable(result.base)} at ${result.baseSha.slice(0, 7)}`;
}

export function adviceFor({ first, second, lands }: RankedPair): string {
  if (lands === 'both') return `Land ${shortNameOf(first)} before ${shortNameOf(second)}, as in the landing order.`;
  if (lands === 'first') return `Land ${shortNameOf(first)} first, then update ${shortNameOf(second)}.`;
  return 'Whichever lands second must be updated.';
}

/** "main" when that is what all of them merge into. */
export function baseOf(changes: readonly ScannedChange[], result: ScanResult): string {
  return changes.every((change) => change.base === result.base) ? printable(result.base) : 'the base';
}

export function uncheckedLanes({ teams, changes }: ScanResult): string | false {
  const teamless = changes.filter(({ team, landed }) => team === null && !landed).length;
  return teams.length > 0 && teamless > 0 && `No team, so no lane check, for ${count(teamless, 'change')}.`;
}

/** Counts of the pairs that no list shows. */
export function foldedPairs({ pairs }: Ranking): string[] {
  const phrases = [
    ['union', 'with conflicts only in merge=union files (GitHub blocks them, a local merge clears them)'],
    ['undecided', 'undecided until one side is updated from its base'],
    ['clean', 'sharing files that merge cleanly'],
    ['routine', 'sharing only lock files or Squad state'],
  ] as const;
  return phrases.flatMap(([kind, phrase]) => {
    // A pair that is listed for an overlap is still blocked by its union files.
    const amount = pairs.filter((ranked) =>
      kind === 'union' ? ranked.kind !== 'conflict' && ranked.pair.unionResolves.length > 0 : ranked.kind === kind,
    ).length;
    return amount > 0 ? [`${count(amount, 'pair')} ${phrase}`] : [];
  });
}
