import { isRoutine } from '../lanes/lanes.js';
import type { ScannedPair } from './facts.js';
import type { Change } from './types.js';

/** What matters most about a pair, from most to least urgent. */
export const PAIR_KINDS = ['conflict', 'overlap', 'union', 'undecided', 'contains', 'clean', 'routine'] as const;
export type PairKind = (typeof PAIR_KINDS)[number];

const NO_PATHS: Paths = [];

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
  // Sorting a few groups costs far less than sorting hundreds of thousands of pairs.
  const groups = new Map<string, { order: number[]; pairs: RankedPair[] }>();
  for (const pair of pairs) {
    const [a, b] = [byRef.get(pair.a), byRef.get(pair.b)];
    if (!a || !b) continue;
    const conflicts = without(pair.conflicts, pair.resolves);
    const inherited = [a, b].map(({ outlook }) => outlook?.squashedParent?.inherited ?? NO_PATHS);
    const work = withoutRoutine(without(pair.shared, ...inherited));
    // Files that they share because they share commits are not two teams' work.
    const overlaps =
      pair.crossTeam && pair.contains === null ? without(work, pair.conflicts, pair.undecided) : NO_PATHS;
    const kind = kindOf(pair, conflicts, overlaps, work);
    const weight = (conflicts.length > 0 ? withoutRoutine(conflicts) : work).length;
    const order = [PAIR_KINDS.indexOf(kind), Number(weight === 0), Number(!pair.crossTeam), -weight];
    const group = groups.get(order.join()) ?? { order, pairs: [] };
    if (group.pairs.push({ pair, kind, a, b, conflicts, overlaps }) === 1) groups.set(order.join(), group);
  }
  return [...groups.values()]
    .sort((x, y) => x.order.reduce((found, key, at) => found || key - (y.order[at] ?? 0), 0))
    .flatMap((group) => group.pairs);
}

function withoutRoutine(paths: Paths): Paths {
  return paths.some(isRoutine) ? paths.filter((path) => !isRoutine(path)) : paths;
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
