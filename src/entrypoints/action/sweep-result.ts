import { RateLimited } from '../../util/errors.js';
import type { BranchVerdict, SweepReport } from '../../features/sweep/types.js';
import { code, plain, table } from '../../util/text/markdown.js';
import type { StepResult } from './result.js';

/** A summary that is cut loses the branches that were kept. */
const VERDICTS: readonly BranchVerdict['verdict'][] = ['delete', 'stale', 'keep'];

export function sweepResult({ repository, applied, branches, failures, again, retryAt }: SweepReport): StepResult {
  const refsOf = (test: (branch: BranchVerdict) => boolean): string[] => branches.filter(test).map(({ ref }) => ref);
  const deleted = refsOf(({ done }) => done === 'deleted');
  const deletable = refsOf(({ verdict, done }) => verdict === 'delete' && done !== 'deleted');
  const stale = refsOf(({ verdict, done }) => verdict === 'stale' && done !== 'deleted');
  const kept = refsOf(({ verdict }) => verdict === 'keep');
  const ordered = VERDICTS.flatMap((wanted) => branches.filter(({ verdict }) => verdict === wanted));
  const tally = `${deletable.length} to delete, ${stale.length} stale, ${kept.length} kept`;
  const rows = ordered.map(({ ref, sha, verdict, done, reason }) => [
    code(ref),
    code(sha.slice(0, 12)),
    done ?? verdict,
    plain(reason),
  ]);
  return {
    headline: `Branches of ${repository}: ${applied ? `${deleted.length} deleted, ` : ''}${tally}.`,
    lines: ordered.map(({ ref, verdict, done, reason }) => `${(done ?? verdict).padEnd(9)} ${ref}: ${reason}`),
    details: rows.length > 0 ? table(['Branch', 'Tip', 'Verdict', 'Reason'], rows) : '',
    failures,
    warnings: [
      ...(again ? ['Work is left for the next run.'] : []),
      ...(retryAt ? [new RateLimited(retryAt).message] : []),
    ],
    hints: [
      ...(applied ? [] : ['This was a dry run, which writes nothing. Set dry-run to false to delete.']),
      ...(deleted.length > 0
        ? [`To bring a branch back, run: squad-tower sweep restore BRANCH --repo ${repository}`]
        : []),
    ],
    outputs: { deleted, deletable, stale, again },
  };
}
