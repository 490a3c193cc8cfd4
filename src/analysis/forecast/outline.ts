import type { Hunk } from './hunks.js';

/** Three numbers for each hunk of a diff: where it starts and ends in the ancestor, and by how many lines it grows. */
export type Outline = readonly number[];

const STEP = 3;

export function outlineOf(hunks: readonly Hunk[]): Outline {
  return hunks.flatMap(({ before, after }) => [
    before.from,
    before.to,
    after.to - after.from - (before.to - before.from),
  ]);
}

/**
 * What git's merge of two sides will say, where their diffs settle it. It is clean if an unchanged line lies between
 * every hunk of one and of the other. Git forgives hunks that touch only if both sides leave the same text there,
 * which two that touch nothing else and grow by different amounts cannot.
 */
export function foresee(ours: Outline, theirs: Outline): 'clean' | 'conflict' | 'unsure' {
  if (ours.length === 0 || theirs.length === 0) return 'unsure';
  let touching = false;
  for (let our = 0, their = 0; our < ours.length && their < theirs.length; ) {
    if (endsBefore(ours, our, theirs, their)) our += STEP;
    else if (endsBefore(theirs, their, ours, our)) their += STEP;
    else {
      const alone = isClearOfNeighbours(ours, our, theirs, their) && isClearOfNeighbours(theirs, their, ours, our);
      if (alone && ours[our + 2] !== theirs[their + 2]) return 'conflict';
      touching = true;
      our += STEP;
      their += STEP;
    }
  }
  return touching ? 'unsure' : 'clean';
}

function isClearOfNeighbours(side: Outline, hunk: number, other: Outline, met: number): boolean {
  return endsBefore(other, met - STEP, side, hunk) && endsBefore(side, hunk, other, met + STEP);
}

/** With an unchanged line between. True if either hunk does not exist. */
function endsBefore(first: Outline, early: number, second: Outline, late: number): boolean {
  return (early < 0 ? -1 : (first[early + 1] ?? -1)) < (second[late] ?? Infinity);
}
