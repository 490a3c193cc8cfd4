import { land } from '../../../engine/land/land.js';
import { renderLanding } from '../../../features/land/git/report.js';
import { UsageError } from '../../../util/errors.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';

interface LandFlags {
  all?: boolean;
  base?: string;
  verify?: string;
  verifyTimeout?: number;
  apply?: boolean;
}

export async function runLand(context: CliContext, refs: string[], flags: LandFlags): Promise<void> {
  const { all, base, verify, verifyTimeout, apply = false } = flags;
  if (all && refs.length > 0) throw new UsageError('name branches or give --all, not both');
  // The plan alone is harmless, but --verify runs the branches' code.
  if (!all && refs.length === 0 && (apply || verify)) throw new UsageError('name the branches to land, or give --all');
  if (verify?.trim() === '') throw new UsageError('--verify needs a command, such as "npm test"');
  if (verifyTimeout && !verify) throw new UsageError('--verify-timeout needs --verify');
  const progress = startProgress(context.note, 'Reading the repository');
  const report = await land({
    ...homeOf(context),
    refs,
    base,
    verify,
    verifyTimeout,
    apply,
    onNote: context.note,
    onProgress: (step) => progress.step(step),
  }).finally(() => progress.stop());
  context.print(report, renderLanding);
  if (report.failure === null) return;
  context.note(`squad-tower: nothing landed, because ${report.failure}`);
  context.fail();
}
