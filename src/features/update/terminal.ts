import type { Merged, RealConflict, Resolution } from '../../analysis/resolve/merge.js';
import { alignRows, wrap } from '../../util/text/columns.js';
import type { Screen } from '../../util/text/screen.js';
import { printable } from '../../util/text/terminal.js';

export interface BranchUpdate {
  ref: string;
  verdict: 'update' | 'current' | 'conflict';
  reason: string;
  /** Whether the merge was pushed. */
  done: boolean;
  commit: string | null;
  resolved: Resolution[];
  conflicts: RealConflict[];
}

export interface UpdateReport {
  repository: string;
  base: string;
  applied: boolean;
  changes: BranchUpdate[];
  failures: string[];
}

export const RESOLVED_BY: Record<Resolution['by'], string> = {
  union: "both sides' lines kept",
  keys: 'merged key by key',
  additions: "both sides' additions kept",
};

export function describeMerge(base: string, { resolved, ownCommitsOnly }: Merged): string {
  const parts = resolved.map(({ path, by }) => `${path}: ${RESOLVED_BY[by]}`);
  if (ownCommitsOnly) parts.unshift(`its parent was squashed into ${base}, so only its own commits are merged`);
  return parts.join('; ') || `${base} merges cleanly`;
}

function headingOf({ verdict, done }: BranchUpdate, applied: boolean): string {
  if (verdict !== 'update') return verdict === 'current' ? 'Nothing to do' : 'To merge by hand';
  if (done) return 'Updated';
  return applied ? 'Not updated' : 'Would update';
}

const ORDER = ['Updated', 'Would update', 'Not updated', 'To merge by hand', 'Nothing to do'];

export function renderUpdate({ base, applied, changes }: UpdateReport, { colors, columns }: Screen): string {
  if (changes.length === 0) return `There is no branch to update from ${printable(base)}.`;
  const sections = ORDER.map((heading) => {
    const rows = changes
      .filter((change) => headingOf(change, applied) === heading)
      .map(({ ref, reason }) => [printable(ref), printable(reason)]);
    return rows.length === 0 ? [] : [colors.bold(`${heading} (${rows.length})`), ...alignRows(rows, columns)];
  });
  const isPlanned = !applied && changes.some(({ verdict }) => verdict === 'update');
  const steps = [
    isPlanned && `This was a dry run: nothing was changed. Add --apply to merge ${printable(base)} and push.`,
    changes.some(({ done }) => done) && 'Whoever works on an updated branch must run git pull before pushing.',
  ];
  return [...sections, steps.flatMap((step) => (step ? wrap(step, columns) : []))]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
