import type { ScannedPair, ScanResult } from './types.js';

const STAND_IN = '(a split folder; git names no file)';

/** For people: each conflict without a path is given words in place of one, so that no view passes it as clean. */
export function withPathlessShown(result: ScanResult): ScanResult {
  const changes = result.changes.map((change) =>
    change.mergesCleanly || change.baseConflicts.length > 0 ? change : { ...change, baseConflicts: [STAND_IN] },
  );
  if (result.pathlessConflicts.length === 0) return { ...result, changes };

  const keyOf = ({ a, b }: Pick<ScannedPair, 'a' | 'b'>): string => `${a} ${b}`;
  const pairs = new Map(result.pairs.map((pair) => [keyOf(pair), pair]));
  for (const pathless of result.pathlessConflicts) {
    const unlisted = { ...pathless, shared: [], conflicts: [], undecided: [], unionResolves: [], contains: null };
    const pair = pairs.get(keyOf(pathless)) ?? unlisted;
    pairs.set(keyOf(pathless), { ...pair, conflicts: [...pair.conflicts, STAND_IN] });
  }
  return { ...result, changes, pairs: [...pairs.values()], pathlessConflicts: [] };
}
