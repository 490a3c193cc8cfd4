import { isRoutine } from '../lanes/lanes.js';
import type { Change, ScannedPair } from './types.js';

/** What matters most about a pair, from most to least urgent. */
export const PAIR_KINDS = ['conflict', 'overlap', 'union', 'undecided', 'contains', 'clean', 'routine'] as const;
export type PairKind = (typeof PAIR_KINDS)[number];

export interface RankedPair {
  pair: ScannedPair;
  kind: PairKind;
  a: Change;
  b: Change;
  /** Conflicts that someone must resolve: those outside `resolves`. */
  conflicts: readonly string[];
  /** Files that two teams both change, and that merge cleanly. */
  overlaps: readonly string[];
}

/** Every pair, the most urgent first. */
export function rankPairs(pairs: readonly ScannedPair[], byRef: ReadonlyMap<string, Change>): RankedPair[] {
  const scored = pairs.flatMap((pair) => {
    const [a, b] = [byRef.get(pair.a), byRef.get(pair.b)];
    if (!a || !b) return [];
    const conflicts = without(pair.conflicts, pair.resolves);
    const inherited = [a, b].map(({ outlook }) => outlook?.squashedParent?.inherited ?? []);
    const work = without(pair.shared, ...inherited).filter((path) => !isRoutine(path));
    // Files that they share because they share commits are not two teams' work.
    const overlaps = pair.crossTeam && pair.contains === null ? without(work, pair.conflicts, pair.undecided) : [];
    const ranked: RankedPair = { pair, kind: kindOf(pair, conflicts, overlaps, work), a, b, conflicts, overlaps };
    const weight = (conflicts.length > 0 ? conflicts.filter((path) => !isRoutine(path)) : work).length;
    return [{ ranked, weight, urgency: PAIR_KINDS.indexOf(ranked.kind) }];
  });
  return scored
    .sort(
      (x, y) =>
        x.urgency - y.urgency ||
        Number(y.weight > 0) - Number(x.weight > 0) ||
        Number(y.ranked.pair.crossTeam) - Number(x.ranked.pair.crossTeam) ||
        y.weight - x.weight,
    )
    .map(({ ranked }) => ranked);
}

type Paths = readonly string[];

function kindOf(pair: ScannedPair, conflicts: Paths, overlaps: Paths, work: Paths): PairKind {
  if (conflicts.length > 0) return 'conflict';
  if (overlaps.length > 0) return 'overlap';
  if (pair.resolves.length > 0) return 'union';
  if (pair.contains !== null) return 'contains';
  if (pair.undecided.length > 0) return 'undecided';
  return work.length > 0 ? 'clean' : 'routine';
}

/** The change that holds all the other's commits, and that other. */
export function containment({ pair, a, b }: RankedPair): { outer: Change; inner: Change } | undefined {
  if (pair.contains === null) return undefined;
  return pair.contains === a.ref ? { outer: a, inner: b } : { outer: b, inner: a };
}

export function without(paths: Paths, ...excluded: readonly Paths[]): Paths {
  if (paths.length === 0 || excluded.every(({ length }) => length === 0)) return paths;
  const gone = new Set(excluded.flat());
  return paths.filter((path) => !gone.has(path));
}

/** People's work first, then lock files and Squad's state. */
export function workFirst(paths: Paths): string[] {
  return paths.toSorted((a, b) => Number(isRoutine(a)) - Number(isRoutine(b)));
}
