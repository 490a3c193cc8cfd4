import { addTo } from '../../util/collections.js';
import { isRoutine } from '../lanes/lanes.js';
import type { ScannedChange, ScannedPair, ScanResult } from './types.js';

/** What matters most about a pair, from most to least urgent. */
export const PAIR_KINDS = ['conflict', 'overlap', 'union', 'undecided', 'contains', 'clean', 'routine'] as const;
export type PairKind = (typeof PAIR_KINDS)[number];

export interface RankedPair {
  pair: ScannedPair;
  kind: PairKind;
  /** The one that the landing order has first, or `pair.a` when it has neither. */
  first: ScannedChange;
  second: ScannedChange;
  /** Which of them the landing order has. With `both`, they conflict only the other way round, if at all. */
  lands: 'neither' | 'first' | 'both';
  /** Conflicts that someone must resolve: those outside `unionResolves`. */
  conflicts: string[];
}

/** A file that changes of different teams touch without conflicting in it. */
export interface Overlap {
  path: string;
  changes: ScannedChange[];
  /** Some of them conflict with the base here, so a conflict between them may yet appear. */
  undecided: boolean;
}

/** A scan, in the order in which people should hear it. Every view reads this, so that they agree. */
export interface Ranking {
  /** Every pair, the most urgent first. */
  pairs: RankedPair[];
  conflicts: RankedPair[];
  overlaps: Overlap[];
  outOfLane: ScannedChange[];
  /** Changes that conflict with their base. */
  behind: ScannedChange[];
  /** Each change that holds all the commits of others, with those others. */
  containing: { change: ScannedChange; others: ScannedChange[] }[];
  /** Changes into another branch than the scan's base, which the landing order does not cover. */
  stacked: ScannedChange[];
  landing: ScannedChange[];
  landed: ScannedChange[];
}

export function rank(result: ScanResult): Ranking {
  const byRef = new Map(result.changes.map((change) => [change.ref, change]));
  const pairs = rankPairs(result, byRef);
  const mostFirst = (paths: (change: ScannedChange) => string[]): ScannedChange[] =>
    result.changes.filter((change) => paths(change).length > 0).sort((a, b) => paths(b).length - paths(a).length);
  return {
    pairs,
    conflicts: pairs.filter(({ kind }) => kind === 'conflict'),
    overlaps: overlapsOf(pairs),
    outOfLane: mostFirst((change) => (change.landed ? [] : change.outOfLane)),
    behind: mostFirst((change) => change.baseConflicts),
    containing: containingOf(pairs),
    stacked: result.changes.filter((change) => change.base !== result.base && !change.landed),
    landing: result.landingOrder.flatMap((ref) => byRef.get(ref) ?? []),
    landed: result.changes.filter((change) => change.landed),
  };
}

function rankPairs(result: ScanResult, byRef: ReadonlyMap<string, ScannedChange>): RankedPair[] {
  const places = new Map(result.landingOrder.map((ref, place) => [ref, place]));
  const placeOf = (ref: string): number => places.get(ref) ?? Infinity;
  const scored = result.pairs.flatMap((pair) => {
    const [a, b] = [byRef.get(pair.a), byRef.get(pair.b)];
    if (!a || !b) return [];
    const [first, second] = placeOf(b.ref) < placeOf(a.ref) ? [b, a] : [a, b];
    const conflicts = without(pair.conflicts, pair.unionResolves);
    const lands = places.has(second.ref) ? 'both' : places.has(first.ref) ? 'first' : 'neither';
    const ranked: RankedPair = { pair, kind: kindOf(pair, conflicts), first, second, lands, conflicts };
    const weight = (conflicts.length > 0 ? conflicts : pair.shared).filter((path) => !isRoutine(path)).length;
    return [{ ranked, weight, urgency: PAIR_KINDS.indexOf(ranked.kind) }];
  });
  return scored
    .sort(
      (a, b) =>
        a.urgency - b.urgency ||
        Number(b.weight > 0) - Number(a.weight > 0) ||
        Number(b.ranked.pair.crossTeam) - Number(a.ranked.pair.crossTeam) ||
        b.weight - a.weight,
    )
    .map(({ ranked }) => ranked);
}

function kindOf(pair: ScannedPair, conflicts: readonly string[]): PairKind {
  if (conflicts.length > 0) return 'conflict';
  // Files that they share because they share commits are not two teams' work.
  if (pair.contains !== null && pair.unionResolves.length === 0) return 'contains';
  const sharesWork = pair.shared.some((path) => !isRoutine(path));
  if (sharesWork && pair.crossTeam && pair.contains === null) return 'overlap';
  if (pair.unionResolves.length > 0) return 'union';
  if (pair.undecided.length > 0) return 'undecided';
  return sharesWork ? 'clean' : 'routine';
}

function overlapsOf(pairs: readonly RankedPair[]): Overlap[] {
  const byPath = new Map<string, Set<ScannedChange>>();
  for (const { pair, first, second, conflicts } of pairs) {
    if (!pair.crossTeam || pair.contains !== null) continue;
    for (const path of without(pair.shared, conflicts)) {
      if (!isRoutine(path)) byPath.set(path, (byPath.get(path) ?? new Set<ScannedChange>()).add(first).add(second));
    }
  }
  return Array.from(byPath, ([path, touching]) => {
    const changes = [...touching];
    return { path, changes, undecided: changes.some((change) => change.baseConflicts.includes(path)) };
  }).sort((a, b) => b.changes.length - a.changes.length || a.path.localeCompare(b.path, 'en'));
}

function containingOf(pairs: readonly RankedPair[]): Ranking['containing'] {
  const contained = new Map<ScannedChange, ScannedChange[]>();
  for (const { pair, first, second } of pairs) {
    if (pair.contains === null) continue;
    const [outer, inner] = pair.contains === first.ref ? [first, second] : [second, first];
    addTo(contained, outer, inner);
  }
  return Array.from(contained, ([change, others]) => ({ change, others }));
}

export function without(paths: readonly string[], ...excluded: readonly (readonly string[])[]): string[] {
  const gone = new Set(excluded.flat());
  return paths.filter((path) => !gone.has(path));
}

/** People's work first, then lock files and Squad's state. */
export function workFirst(paths: readonly string[]): string[] {
  return paths.toSorted((a, b) => Number(isRoutine(a)) - Number(isRoutine(b)));
}
