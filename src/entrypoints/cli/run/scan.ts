import { resolve } from 'node:path';
import { UsageError } from '../../../util/errors.js';
import { askScan } from '../../../engine/queries/scan.js';
import { withPathlessShown } from '../../../analysis/changes/pathless.js';
import type { ScanResult } from '../../../analysis/changes/types.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';
import { writePage } from '../shared/write-page.js';

interface ScanFlags {
  repo?: string;
  base?: string;
  branches?: string[];
  check?: boolean;
  html?: string;
}

export async function runScan(context: CliContext, target: string | undefined, flags: ScanFlags): Promise<void> {
  if (target !== undefined && flags.repo !== undefined) throw new UsageError('give a path or URL, or --repo, not both');
  if (flags.html === '') throw new UsageError('--html needs a file name, such as tower.html');
  const progress = startProgress(context.note, 'Reading the repository');
  const [result, terminal] = await Promise.all([
    askScan(homeOf(context), {
      ...flags,
      target,
      onProgress: (step) => progress.step(step),
      onNote: context.note,
    }),
    context.json ? undefined : import('../../../features/scan/terminal.js'),
  ]).finally(() => progress.stop());

  if (flags.branches && result.changes.length === 0) {
    context.note(`No change matches --branches ${flags.branches.join(' ')}.`);
  }
  const shown = withPathlessShown(result);
  if (flags.check && hasFindings(shown)) context.fail();
  // First, because a reader such as `head` can end the process once we print.
  if (flags.html !== undefined) {
    const { renderScanPage } = await import('../../../features/scan/html.js');
    await writePage(resolve(context.cwd, flags.html), renderScanPage(shown));
  }
  context.print(result, (_, screen) => terminal?.renderScan(shown, screen) ?? '');
  if (flags.html !== undefined) context.note(`Wrote ${flags.html}`);
}

function hasFindings({ changes, pairs }: ScanResult): boolean {
  return (
    changes.some(({ landed, outOfLane, baseConflicts }) => !landed && outOfLane.length + baseConflicts.length > 0) ||
    pairs.some((pair) => pair.conflicts.length > 0)
  );
}
