import { groupBy, unique } from '../../util/collections.js';
import { describeProblem, errorsIn } from '../../util/problem.js';
import { alignRows, wrap } from '../../util/text/columns.js';
import type { Screen } from '../../util/text/screen.js';
import { printable } from '../../util/text/terminal.js';
import { count, listOf, shorten } from '../../util/text/words.js';
import { type Ranking, workFirst } from '../../analysis/changes/pairs.js';
import { baseOf, nameOf, ownersOf, shortNameOf, teamOf } from './ranking-words.js';
import type { ScannedChange, ScanResult } from '../../analysis/changes/types.js';

export interface Section {
  heading: string;
  size: number;
  /** How many items it gains in each round of sharing out the screen. With 0 it gets one, and what room is left. */
  share: number;
  /** The lines for its first `shown` items. */
  lines(shown: number): string[];
}

interface View extends Screen {
  result: ScanResult;
  ranking: Ranking;
}

const LONGEST_PATH = 160;

/** The sections that have something to say, in reading order. */
export function sectionsOf(view: View): Section[] {
  const errors = errorsIn(view.result.problems).length > 0;
  const findings = [conflicts, outOfLane, overlaps, behind, landing, related];
  return (errors ? [problems, ...findings] : [...findings, problems])
    .map((section) => section(view))
    .filter(({ size }) => size > 0);
}

function label(change: ScannedChange, { colors }: Screen): string {
  const team = teamOf(change);
  return team ? `${nameOf(change)} ${colors.cyan(`(${team})`)}` : nameOf(change);
}

function pathOf(path: string): string {
  return shorten(printable(path), LONGEST_PATH);
}

function somePaths(paths: readonly string[], most = 1): string {
  return listOf(workFirst(paths).map(pathOf), most);
}

function table<T>(heading: string, items: readonly T[], { columns }: Screen, row: (item: T) => string[]): Section {
  return {
    heading,
    size: items.length,
    share: 1,
    lines: (shown) => alignRows(items.slice(0, shown).map(row), columns),
  };
}

function conflicts(view: View): Section {
  const { colors, columns, ranking } = view;
  return {
    heading: `${colors.bold(colors.red(`Resolve ${count(ranking.conflicts.length, 'conflict')}`))} between changes`,
    size: ranking.conflicts.length,
    share: 2,
    lines: (shown) =>
      ranking.conflicts.slice(0, shown).flatMap(({ first, second, lands, conflicts: paths, pair }) => {
        const [a, b] = [label(first, view), label(second, view)];
        const advice = {
          both: `Land ${a} before ${b}`,
          first: `Land ${a}, then update ${b}`,
          neither: `${a} against ${b}`,
        }[lands];
        const holder = [first, second].find((change) => change.ref === pair.contains);
        const note = holder ? ` (${shortNameOf(holder)} contains the other's commits)` : '';
        return [
          ...wrap(advice, columns, '  '),
          ...wrap(somePaths(paths, 2) + note, columns, `    ${colors.red('✗')} `),
        ];
      }),
  };
}

function outOfLane(view: View): Section {
  const { colors, ranking } = view;
  const action = colors.bold(colors.red(`Bring ${count(ranking.outOfLane.length, 'change')} back in lane`));
  return table(`${action}: leave these paths to their owners`, ranking.outOfLane, view, (change) => {
    const owners = unique(change.violations.flatMap((violation) => violation.owners));
    return [label(change, view), `${somePaths(change.outOfLane)}, ${ownersOf(owners)}`];
  });
}

function overlaps(view: View): Section {
  const { colors, ranking } = view;
  const action = colors.bold(colors.yellow(`Agree on ${count(ranking.overlaps.length, 'file')}`));
  // Files that the same changes touch are one piece of news.
  const groups = groupBy(ranking.overlaps, ({ changes, undecided }) =>
    JSON.stringify([undecided, changes.map(({ ref }) => ref).sort()]),
  );
  return table(`${action} that different teams change`, [...groups.values()], view, (group) => {
    const teams = Array.from(groupBy(group[0]?.changes ?? [], teamOf), ([team, changes]) => {
      const who = changes.length > 1 ? count(changes.length, 'change') : changes.map(shortNameOf).join('');
      return `${who} ${colors.cyan(`(${team})`)}`;
    });
    const verdict = group[0]?.undecided ? '; may yet conflict' : '';
    return [somePaths(group.map(({ path }) => path)), listOf(teams, 4) + verdict];
  });
}

function behind(view: View): Section {
  const { colors, ranking, result } = view;
  const action = colors.bold(colors.yellow(`Update ${count(ranking.behind.length, 'change')}`));
  return table(`${action} in conflict with ${baseOf(ranking.behind, result)}`, ranking.behind, view, (change) => [
    label(change, view),
    somePaths(change.baseConflicts),
  ]);
}

function landing({ colors, columns, ranking }: View): Section {
  const size = ranking.landing.length;
  const action = colors.bold(colors.green(`Land ${count(size, 'change')}`));
  const step = (change: ScannedChange): string => {
    const holds = [change.outOfLane.length > 0 && 'out of lane', change.pull?.draft && 'draft'].filter(Boolean);
    return holds.length > 0 ? `${shortNameOf(change)} ${colors.yellow(`(${holds.join(', ')})`)}` : shortNameOf(change);
  };
  return {
    heading: size > 1 ? `${action} in this order, and each merges cleanly` : `${action} that merges cleanly`,
    size,
    share: 4,
    lines: (shown) => wrap(ranking.landing.slice(0, shown).map(step).join(colors.dim(' → ')), columns, '  '),
  };
}

function related(view: View): Section {
  const { colors, ranking } = view;
  const notes = [
    ...ranking.containing.map(
      ({ change, others }) => `${nameOf(change)} contains the commits of ${listOf(others.map(shortNameOf), 2)}`,
    ),
    ...ranking.stacked.map((change) => `${nameOf(change)} merges into ${printable(change.base)}`),
  ];
  return { ...table(colors.bold('Built on other branches'), notes, view, (note) => [note]), share: 0 };
}

function problems(view: View): Section {
  const { colors, result } = view;
  const errors = errorsIn(result.problems);
  const all = unique([...errors, ...result.problems]);
  const paint = errors.length > 0 ? colors.red : colors.yellow;
  const action = colors.bold(paint(`Fix ${count(all.length, 'problem')}`));
  const section = table(`${action} in the configuration`, all, view, (problem) => [
    `${problem.severity}: ${shorten(printable(describeProblem(problem)), 300)}`,
  ]);
  return { ...section, share: errors.length > 0 ? 2 : 0 };
}
