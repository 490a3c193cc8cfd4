import type { ScannedPair } from './facts.js';
import type { Scan } from './types.js';

const STAND_IN = '(a split folder; git names no file)';

export function isRealPath(path: string): boolean {
  return path !== STAND_IN;
}

/** Each conflict without a path is given words in place of one, so that no finding or view passes it as clean. */
export function withPathlessShown(scan: Scan): Pick<Scan, 'changes' | 'pairs'> {
  const changes = scan.changes.map((change) =>
    change.mergesCleanly || change.unrelated || change.baseConflicts.length > 0
      ? change
      : { ...change, baseConflicts: [STAND_IN] },
  );
  if (scan.pathlessConflicts.length === 0) return { changes, pairs: scan.pairs };

  const keyOf = ({ a, b }: Pick<ScannedPair, 'a' | 'b'>): string => `${a} ${b}`;
  const pairs = new Map(scan.pairs.map((pair) => [keyOf(pair), pair]));
  for (const pathless of scan.pathlessConflicts) {
    const unlisted = {
      ...pathless,
      shared: [],
      conflicts: [],
      undecided: [],
      unionResolves: [],
      resolves: [],
      contains: null,
    };
    const pair = pairs.get(keyOf(pathless)) ?? unlisted;
    pairs.set(keyOf(pathless), { ...pair, conflicts: [...pair.conflicts, STAND_IN] });
  }
  return { changes, pairs: [...pairs.values()] };
}
