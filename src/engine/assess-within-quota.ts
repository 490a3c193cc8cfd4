import { type Assessment, assess } from '../analysis/assessment/assessment.js';
import type { Change } from '../analysis/changes/types.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import type { Ledger } from '../platform/forge/ledger.js';
import { forAdvice, knowsReadiness } from '../platform/forge/with-ledger.js';

/** Each costs three calls. The ledger keeps the answers, so the next run goes on from there. */
const MOST_CHANGES_READ = 40;

/**
 * The assessment from which a run words its advice and the board. Its readiness may come from the ledger, so a rule
 * that lands a change must first call `examineFully` for it on the snapshot's own assessment, which asks GitHub.
 */
export async function assessWithinQuota(
  { assessment: examined, settings }: Snapshot,
  ledger: Ledger,
): Promise<{ assessment: Assessment; again: boolean }> {
  const { hosted, changes } = examined;
  const readable = new Set<Change>();
  for (const change of changes) {
    if (!hosted || (await knowsReadiness(hosted.forge, ledger, change.sha))) readable.add(change);
  }
  // Where no ledger has been stored, the next run would only start over.
  const most = ledger.isNew ? Infinity : readable.size + MOST_CHANGES_READ;
  let again = false;
  function mayRead(change: Change): boolean {
    if (readable.size < most) readable.add(change);
    again ||= !readable.has(change);
    return readable.has(change);
  }
  const remembering = { ...examined, hosted: hosted && { ...hosted, forge: forAdvice(hosted.forge, ledger) } };
  const { board, wake } = settings.config;
  const wakesForCi = wake.rules.length > 0 && !wake.except.includes('ci');
  const assessment = await assess(remembering, () => board.issue || wakesForCi, mayRead);
  return { assessment, again };
}
