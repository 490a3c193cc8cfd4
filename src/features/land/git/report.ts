import { alignRows, wrap } from '../../../util/text/columns.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable } from '../../../util/text/terminal.js';
import { count, listOf } from '../../../util/text/words.js';
import type { LandVerdict } from './plan.js';

/** What `land --json` prints. */
export interface LandReport {
  repository: string;
  base: string;
  applied: boolean;
  changes: LandVerdict[];
  /** The branches that `--all` did not take. */
  leftOut: Record<'dormant' | 'longLived' | 'unpushed', string[]>;
  /** The folders that had the base checked out, and are left at the commit that they had, or would be. */
  detached: string[];
  sawPullRequests: boolean;
  /** How often the `--verify` command ran. */
  verifyRuns: number;
  /** Why the base could not be moved. */
  failure: string | null;
}

const LEFT_OUT = { dormant: 'dormant', longLived: 'long-lived', unpushed: 'not pushed' } as const;

export function renderLanding(report: LandReport, { colors, columns }: Screen): string {
  const { repository, base, applied, changes, leftOut, verifyRuns, failure } = report;
  const landing = changes.filter(({ verdict }) => verdict === 'land');
  const did = applied ? (failure ? 'could not land' : 'landed') : 'would land';
  const share = `${did} ${landing.length || 'none'} of ${count(changes.length, 'change')} on ${base}`;
  const runs = verifyRuns > 0 ? `, after ${count(verifyRuns, 'run')} of --verify` : '';
  const headline = `${repository}: ${changes.length > 0 ? `${share}${runs}` : `nothing is waiting to land on ${base}`}.`;
  function section(heading: string, some: readonly LandVerdict[]): string[] {
    const rows = some.map(({ ref, reason }) => [printable(ref), printable(reason)]);
    return rows.length === 0 ? [] : [colors.bold(`${heading} (${rows.length})`), ...alignRows(rows, columns)];
  }
  const notes = (['dormant', 'longLived', 'unpushed'] as const)
    .filter((kind) => leftOut[kind].length > 0)
    .map((kind) => `Left out as ${LEFT_OUT[kind]}, unless you name them: ${listOf(leftOut[kind], 5)}.`);
  if (!applied && landing.length > 0) notes.push('This was a dry run: nothing was changed. Add --apply to land them.');
  for (const folder of report.detached) {
    notes.push(
      `So that its files stay as they are, ${folder} ${applied ? 'is' : 'will be'} on a detached HEAD. Run "git switch ${base}" there ${applied ? '' : 'after landing, '}before you commit.`,
    );
  }
  const waiting = changes.filter(({ verdict }) => verdict === 'wait');
  return [
    wrap(printable(headline), columns),
    section(did.charAt(0).toUpperCase() + did.slice(1), landing),
    section('Waiting', waiting),
    notes.flatMap((note) => wrap(printable(note), columns)),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
