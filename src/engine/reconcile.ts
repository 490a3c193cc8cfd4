import { Ledger } from '../platform/forge/ledger.js';
import { RateLimited } from '../util/errors.js';
import { catchingUp } from './catch-up.js';
import { loadLedger, saveLedger } from './ledger-store.js';
import { forgeOf, type OpenRepository, withMirrorOf } from './open-forge.js';
import { type ReconcileOptions, runPass } from './pass.js';
import { type RunReport, reportOf, withHint } from './report.js';
import { needsSecondPass, runSecondPass } from './second-pass.js';
import { usesSquad } from './uses-squad.js';

export type { ReconcileOptions, RunReport };

/** With fewer open issues and pull requests, reading them all is cheap, and the repository is spared our ref. */
const ITEMS_WORTH_A_LEDGER = 10;

async function reconcileOpen(open: OpenRepository, options: ReconcileOptions): Promise<RunReport> {
  const { git } = open.mirror;
  const stored = await loadLedger(git);
  const ledger = new Ledger(stored.content);
  // Where replies are cached, asking the same again is free for as long as the token lasts.
  const { cache, token } = options.connection;
  ledger.doubtSome(options.thorough ?? false, cache && token);
  async function save(): Promise<string | undefined> {
    // One that we cannot read may be an earlier release's, with people's text in it.
    const isDue = !stored.content || ledger.isWorthSaving();
    return isDue ? saveLedger(git, stored, ledger.content(open.forge.quota.now())) : undefined;
  }
  const first = await runPass(open, ledger, options).catch(async (error: unknown) => {
    // What was read before the quota ran out need not be read again.
    if (error instanceof RateLimited && !options.dryRun && (stored.commit || ledger.size >= ITEMS_WORTH_A_LEDGER))
      await save();
    throw error;
  });
  if (options.dryRun) return reportOf(open.repository.fullName, first);

  const { issues, pulls } = first.snapshot;
  const keepsLedger = stored.commit !== null || issues.length + pulls.length >= ITEMS_WORTH_A_LEDGER;
  const report =
    needsSecondPass(first, keepsLedger) && !options.signal?.aborted
      ? await runSecondPass(open, ledger, options, first)
      : reportOf(open.repository.fullName, first);
  return withHint(report, keepsLedger ? await save() : undefined);
}

/** Compares what should be with what is, and makes the difference. It is safe to run at any time, and twice. */
export async function reconcile(options: ReconcileOptions): Promise<RunReport> {
  const forge = await forgeOf(options);
  const { fullName, archived } = await forge.repository();
  const idle = { repository: fullName, outcomes: [], failures: [], hints: [], again: false };
  if (archived) return { ...idle, skipped: 'it is archived' };
  if (!(await usesSquad(forge.files)))
    return { ...idle, skipped: 'it has no .squad folder and no .github/squad-tower.yml' };
  return withMirrorOf(forge, options.cacheFolder, (open) =>
    catchingUp(open.mirror.git, options, (chosen) => reconcileOpen(open, chosen)),
  );
}
