import { resolve } from 'node:path';
import { failsScan, scanResult } from '../../../analysis/assessment/json.js';
import { askScan } from '../../../engine/queries/scan.js';
import { UsageError } from '../../../util/errors.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';
import { writePage } from '../shared/write-page.js';

interface ScanFlags {
  repo?: string;
  base?: string;
  branches?: string[];
  deep?: boolean;
  verify?: string;
  verifyFork?: number[];
  check?: boolean;
  html?: string;
}

export async function runScan(context: CliContext, target: string | undefined, flags: ScanFlags): Promise<void> {
  if (target !== undefined && flags.repo !== undefined) throw new UsageError('give a path or URL, or --repo, not both');
  if (flags.html === '') throw new UsageError('--html needs a file name, such as tower.html');
  const { verify: command, verifyFork: forks } = flags;
  if (command?.trim() === '') throw new UsageError('--verify needs a command, such as "npm test"');
  if (forks && (!command || !flags.repo)) throw new UsageError('--verify-fork needs --verify and --repo');
  const verify = command ? { command, env: context.env } : undefined;
  const progress = startProgress(context.note, 'Reading the repository');
  const [assessment, terminal] = await Promise.all([
    askScan(homeOf(context), {
      ...flags,
      target,
      deep: flags.deep || verify ? { verify, forks } : undefined,
      onProgress: (step) => progress.step(step),
      onNote: context.note,
    }),
    context.json ? undefined : import('../../../features/scan/terminal.js'),
  ]).finally(() => progress.stop());

  if (assessment.failures.length > 0) context.fail();
  for (const failure of assessment.failures) context.note(`Could not read the ${failure}`);
  if (flags.branches && assessment.changes.length === 0) {
    context.note(`No change matches --branches ${flags.branches.join(' ')}.`);
  }
  if (flags.check && assessment.findings.some(failsScan)) context.fail();
  // First, because a reader such as `head` can end the process once we print.
  if (flags.html !== undefined) {
    const { renderScanPage } = await import('../../../features/scan/html.js');
    await writePage(resolve(context.cwd, flags.html), renderScanPage(assessment));
  }
  context.print(scanResult(assessment), (_, screen) => terminal?.renderScan(assessment, screen) ?? '');
  if (flags.html !== undefined) context.note(`Wrote ${flags.html}`);
}
