import { groupBy } from '../../../util/collections.js';
import type { Seen } from './types.js';

/** The errors of one side of a merge, and of the commit from which that side started. */
export interface Side {
  after: readonly Seen[];
  before: readonly Seen[];
}

export function idOf({ what, where }: Seen): string {
  return what + where;
}

function counter(errors: readonly Seen[], keyOf: (error: Seen) => string): (error: Seen) => number {
  const groups = groupBy(errors, keyOf);
  return (error) => groups.get(keyOf(error))?.length ?? 0;
}

/** Each of `known` cancels one error that is like it, and one in the same file if there is any. */
export function without(errors: readonly Seen[], known: readonly Seen[]): Seen[] {
  const left = groupBy(errors, idOf);
  const elsewhere = known.filter((error) => {
    const alike = left.get(idOf(error)) ?? [];
    const at = alike.findIndex(({ path }) => path === error.path);
    return at < 0 || alike.splice(at, 1).length === 0;
  });
  for (const error of elsewhere) left.get(idOf(error))?.shift();
  return [...left.values()].flat();
}

/**
 * The errors of a merge that none of its parts has, and that are not merely the parts' errors added up. An old error
 * whose wording or place has changed is not new, so there must also be more of its kind, and more on its line.
 */
export function newErrors(merged: readonly Seen[], base: readonly Seen[], sides: readonly Side[]): Seen[] {
  function exceedsSum(keyOf: (error: Seen) => string): (error: Seen) => boolean {
    const found = counter([...merged, ...sides.flatMap(({ before }) => before)], keyOf);
    const expected = counter([...base, ...sides.flatMap(({ after }) => after)], keyOf);
    return (error) => found(error) > expected(error);
  }
  const inMerge = counter(merged, idOf);
  const inParts = sides.map(({ after }) => counter(after, idOf));
  return without(merged, base)
    .filter((error) => inParts.every((inPart) => inMerge(error) > inPart(error)))
    .filter(exceedsSum(idOf))
    .filter(exceedsSum(({ what }) => what))
    .filter(exceedsSum(({ where }) => where));
}
