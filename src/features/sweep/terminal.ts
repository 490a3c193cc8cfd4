import { dayOf } from '../../util/time.js';
import { alignRows, wrap } from '../../util/text/columns.js';
import { printable } from '../../util/text/terminal.js';
import { count } from '../../util/text/words.js';
import type { Restoration } from './restore.js';
import type { BranchVerdict, SweepReport } from './types.js';

interface View {
  colors: { bold(text: string): string };
  columns: number;
}

function headingOf({ verdict, done }: BranchVerdict, applied: boolean): string {
  if (done === 'deleted') return 'Deleted';
  if (done === 'announced') return 'Announced as stale';
  if (verdict === 'delete') return applied ? 'Not deleted yet' : 'Would delete';
  return verdict === 'stale' ? 'Stale' : 'Kept';
}

const ORDER = ['Deleted', 'Would delete', 'Not deleted yet', 'Announced as stale', 'Stale', 'Kept'];

/** Stale branches are announced in an issue, so without GitHub nothing happens to them. */
function whatApplyDoes(branches: readonly BranchVerdict[], onGitHub: boolean): string {
  if (branches.some(({ verdict }) => verdict === 'delete')) return ' Add --apply to act on it.';
  const announces = onGitHub && branches.some(({ verdict }) => verdict === 'stale');
  return announces ? ' With --apply, stale branches are only announced.' : '';
}

function nextSteps({ applied, branches, again, retryAt }: SweepReport, repoOption: string): string[] {
  const steps = [];
  if (!applied) {
    steps.push(`This was a dry run: nothing was changed.${whatApplyDoes(branches, repoOption !== '')}`);
  }
  if (branches.some(({ done }) => done === 'deleted')) {
    steps.push(`To bring one back: squad-tower sweep restore BRANCH${repoOption}`);
  }
  if (again) steps.push(`Work is left: run this again ${retryAt ? `after ${retryAt.toISOString()}` : 'in a minute'}.`);
  return steps;
}

/** What goes and why, then what stays and why. `repo` is the value of `--repo`, for the commands that it suggests. */
export function renderSweep(report: SweepReport, { colors, columns }: View, repo?: string): string {
  const { repository, applied, branches } = report;
  const gone = branches.filter(({ verdict, done }) => (applied ? done === 'deleted' : verdict === 'delete')).length;
  const all = count(branches.length, 'branch', 'branches');
  const share = `${gone === 0 ? 'none' : gone.toLocaleString('en-US')} of ${all}`;
  const headline = `${printable(repository)}: ${applied ? 'deleted' : 'would delete'} ${share}.`;
  const sections = ORDER.map((heading) => {
    const rows = branches
      .filter((branch) => headingOf(branch, applied) === heading)
      .map(({ ref, reason }) => [printable(ref), printable(reason)]);
    return rows.length === 0 ? [] : [colors.bold(`${heading} (${rows.length})`), ...alignRows(rows, columns)];
  });
  const steps = nextSteps(report, repo === undefined ? '' : ` --repo ${printable(repository)}`);
  return [wrap(headline, columns), ...sections, steps.flatMap((step) => wrap(step, columns))]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

export function renderRestoration({ repository, ref, sha, archivedAt, older }: Restoration): string {
  return [
    `Restored ${ref} in ${repository} at ${sha.slice(0, 7)}, as it was when deleted on ${dayOf(archivedAt)}.`,
    'Sweeps keep it for as long as it stays at that commit.',
    ...(older.length > 0 ? ['', 'Earlier branches of that name are kept under:'] : []),
    ...older.map(({ archive }) => `  ${archive}`),
  ]
    .map(printable)
    .join('\n');
}
