import { asCode, type Phrase, say, sayList } from '../../util/text/phrase.js';
import { count } from '../../util/text/words.js';
import type { Change } from '../changes/types.js';
import { rememberedLines } from '../forecast/remembered-lines.js';
import { keptApart } from './breakages.js';
import type { Detector, Found, Readiness } from './finding.js';
import { CONFLICTS, lockFileAdvice, nameOf, nameWithTeam } from './wording.js';

const MOST_FILES_LOCATED = 15;

/** It names a change to land only if that one is in the queue. */
function adviceFor(first: Change, second: Change, { placeOf, prerequisitesAhead }: Readiness): Phrase {
  const base = asCode(first.base);
  if (placeOf(first) === undefined) {
    return say`Neither is next to land. Whichever lands second must merge ${base} and resolve the conflict.`;
  }
  const ahead = prerequisitesAhead(first);
  const wait = ahead.length > 0 && say` ${nameOf(first)} still waits for ${sayList(ahead, nameOf)}.`;
  return placeOf(second) === undefined
    ? say`Land ${nameOf(first)} first; then merge ${base} into ${nameOf(second)} and resolve the conflict.${wait}`
    : say`Land ${nameOf(first)} first: in that order both merge cleanly.${wait}`;
}

function inOrder(a: Change, b: Change, { placeOf }: Readiness): [Change, Change] {
  return (placeOf(b) ?? Infinity) < (placeOf(a) ?? Infinity) ? [b, a] : [a, b];
}

export const conflict: Detector = {
  kind: 'conflict',
  failsScan: true,
  comment: { topic: CONFLICTS, opens: true },
  heading: ({ length }) => `Resolve ${count(length, 'conflict')} between changes`,
  hint: 'Whichever lands second must resolve these by hand.',
  ofAll({ pairs }, readiness) {
    return pairs
      .filter(({ kind }) => kind === 'conflict')
      .map(({ a, b, conflicts }): Found => {
        const [first, second] = inOrder(a, b, readiness);
        const [older, newer] = (b.pull?.number ?? 0) < (a.pull?.number ?? 0) ? [b, a] : [a, b];
        return {
          severity: 'act',
          changes: [first, second],
          paths: conflicts,
          headline: (others) => `Conflicts with ${others}`,
          message: say`${nameWithTeam(older)} conflicts with ${nameWithTeam(newer)}`,
          action: say`${adviceFor(first, second, readiness)}${lockFileAdvice(conflicts)}`,
        };
      });
  },
  locate(change, findings, { git, tips, cacheFolder }) {
    const base = tips.get(change.base);
    const questions = findings.flatMap(({ changes, paths }) => {
      const other = changes.find((each) => each !== change);
      return base && other ? [{ base, other: other.sha, paths: paths.slice(0, MOST_FILES_LOCATED) }] : [];
    });
    return rememberedLines(git, change.sha, questions, cacheFolder);
  },
};

/** Three changes can conflict where no two of them do. */
export const queueConflict: Detector = {
  kind: 'queue-conflict',
  ofAll(context, { placeOf, waitsFor }) {
    const { changes, pairs } = context;
    const left = new Set(changes.filter((change) => waitsFor(change).length === 0 && placeOf(change) === undefined));
    for (const { pair, a, b } of left.size > 0 ? pairs : []) {
      if (pair.conflicts.length === 0) continue;
      if (placeOf(a) !== undefined) left.delete(b);
      if (placeOf(b) !== undefined) left.delete(a);
    }
    const queued = new Set(changes.filter((change) => placeOf(change) !== undefined).map(({ ref }) => ref));
    for (const refs of keptApart(context)) {
      const [missing, ...more] = refs.filter((ref) => !queued.has(ref));
      for (const change of more.length === 0 ? left : []) if (change.ref === missing) left.delete(change);
    }
    return Array.from(left, (change) => ({
      severity: 'act',
      changes: [change],
      headline: null,
      message: say`${nameWithTeam(change)} conflicts with the changes in the queue taken together`,
      action: say`Once they have landed, merge ${asCode(change.base)} into it.`,
    }));
  },
};
