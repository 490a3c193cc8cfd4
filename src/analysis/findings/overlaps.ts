import { addTo, groupBy } from '../../util/collections.js';
import { asCode, type Phrase, say, sayList } from '../../util/text/phrase.js';
import { count } from '../../util/text/words.js';
import { containment, type RankedPair, without } from '../changes/pairs.js';
import type { Change } from '../changes/types.js';
import { isRoutine } from '../lanes/lanes.js';
import type { Detector, Found } from './finding.js';
import { CONFLICTS, nameOf, nameWithTeam } from './wording.js';

/** Findings about changes that meet, where nobody has lines to resolve by hand. */

interface Meeting extends Required<Pick<Found, 'changes' | 'paths' | 'partners'>> {
  names: Phrase;
}

/** A busy file joins hundreds of pairs, so these are told by file. Files that the same changes meet in are told once. */
function meetingsIn(pairs: readonly RankedPair[], pathsOf: (pair: RankedPair) => readonly string[]): Meeting[] {
  const byPath = new Map<string, RankedPair[]>();
  for (const pair of pairs) for (const path of pathsOf(pair)) addTo(byPath, path, pair);
  const files = Array.from(byPath, ([path, meeting]) => {
    const met = new Set<Change>();
    for (const { a, b } of meeting) met.add(a).add(b);
    const changes = [...met].sort((x, y) => (x.ref < y.ref ? -1 : 1));
    return { path, meeting, changes };
  }).sort((x, y) => y.changes.length - x.changes.length || (x.path < y.path ? -1 : 1));
  return Array.from(groupBy(files, ({ changes }) => changes.map(({ ref }) => ref).join(' ')).values(), (group) => {
    const changes = group[0]?.changes ?? [];
    const partners = partnersIn(group.map(({ meeting }) => meeting));
    return { changes, partners, paths: group.map(({ path }) => path), names: sayList(changes, nameWithTeam, 4) };
  });
}

/** Worked out on the first question, which only a check asks. */
function partnersIn(meetings: readonly RankedPair[][]): Meeting['partners'] {
  let index: Map<Change, Change[]> | undefined;
  return {
    get(change) {
      if (!index) {
        index = new Map();
        for (const { a, b } of meetings.flat()) {
          addTo(index, a, b);
          addTo(index, b, a);
        }
      }
      return new Set(index.get(change));
    },
  };
}

function countFiles(findings: readonly Found[]): string {
  return count(
    findings.reduce((sum, { paths = [] }) => sum + paths.length, 0),
    'file',
  );
}

export const overlap: Detector = {
  kind: 'overlap',
  heading: (findings) => `Agree on ${countFiles(findings)} that different teams change`,
  ofAll: ({ pairs }) =>
    meetingsIn(pairs, ({ overlaps }) => overlaps).map(({ names, ...meeting }) => ({
      ...meeting,
      severity: 'act',
      headline: (others) => `Shares files with another team in ${others}`,
      message: say`${names} change the same ${meeting.paths.length > 1 ? 'files' : 'file'}`,
      action: say`These merge cleanly today. Check that the changes also agree in meaning.`,
    })),
};

export const unionConflict: Detector = {
  kind: 'union-conflict',
  failsScan: true,
  comment: { topic: CONFLICTS, opens: false },
  heading: (findings) => `Merge the base to clear conflicts in ${countFiles(findings)}`,
  ofAll: ({ pairs }) =>
    meetingsIn(pairs, ({ pair }) => pair.unionResolves).map(({ names, ...meeting }) => ({
      ...meeting,
      severity: 'note',
      headline: (others) => `A local merge resolves its conflicts with ${others}`,
      message: say`${names} conflict in ${meeting.paths.length > 1 ? 'files' : 'a file'} marked ${asCode('merge=union')}`,
      action: say`GitHub will block whichever lands second. To clear it, merge the base into that one locally or comment ${asCode('/tower update')} on it.`,
    })),
};

export const resolvableConflict: Detector = {
  kind: 'resolvable-conflict',
  failsScan: true,
  comment: { topic: CONFLICTS, opens: false },
  heading: (findings) => `Let update clear conflicts in ${countFiles(findings)}`,
  ofAll: ({ pairs, hosted }) =>
    meetingsIn(pairs, ({ pair }) => without(pair.resolves, pair.unionResolves)).map(({ names, ...meeting }) => ({
      ...meeting,
      severity: 'note',
      headline: (others) => `/tower update resolves its conflicts with ${others}`,
      message: say`${names} conflict in a way that needs no editing`,
      action: hosted
        ? say`Once one has landed, comment ${asCode('/tower update')} on the next.`
        : say`Once one has landed, run ${asCode('squad-tower update BRANCH --apply')} for the next.`,
    })),
};

export const undecided: Detector = {
  kind: 'undecided',
  comment: { topic: CONFLICTS, opens: false },
  ofAll: ({ pairs }) =>
    meetingsIn(pairs, ({ pair }) => pair.undecided.filter((path) => !isRoutine(path))).map(({ names, ...meeting }) => ({
      ...meeting,
      severity: 'note',
      headline: (others) => `Not yet comparable with ${others}`,
      message: say`${names} may yet conflict where one of them conflicts with the base`,
      action: say`Update that one from the base, and they can be compared.`,
    })),
};

export const contains: Detector = {
  kind: 'contains',
  ofAll({ pairs }) {
    const nested = pairs.flatMap((pair) => containment(pair) ?? []);
    return Array.from(
      groupBy(nested, ({ outer }) => outer),
      ([outer, group]): Found => {
        const inner = group.map((each) => each.inner);
        return {
          severity: 'note',
          changes: [outer, ...inner],
          partners: new Map(inner.map((change) => [change, new Set([outer])])),
          headline: (others) => `Shares commits with ${others}`,
          message: say`${nameOf(outer)} contains the commits of ${sayList(inner, nameOf)}`,
          action: say`Merging it merges them too.`,
        };
      },
    );
  },
};
