import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type { Assessment } from '../../../analysis/assessment/assessment.js';
import { failsScan, scanResult } from '../../../analysis/assessment/json.js';
import { askScan } from '../../../engine/queries/scan.js';
import { UsageError } from '../../../util/errors.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { type DormantFlags, leftOutFor } from '../shared/leave-out.js';
import { startProgress } from '../shared/progress.js';
import { writePage } from '../shared/write-page.js';

interface ScanFlags extends DormantFlags {
  team?: string;
  lines?: boolean;
  repo?: string;
  base?: string;
  branches?: string[];
  deep?: boolean;
  verify?: string;
  verifyTimeout?: number;
  verifyFork?: number[];
  check?: boolean;
  html?: string;
}

export async function runScan(context: CliContext, target: string | undefined, flags: ScanFlags): Promise<void> {
  if (target !== undefined && flags.repo !== undefined) throw new UsageError('give a path or URL, or --repo, not both');
  if (flags.html === '') throw new UsageError('--html needs a file name, such as tower.html');
  const { verify: command, verifyTimeout: seconds, verifyFork: forks } = flags;
  if (command?.trim() === '') throw new UsageError('--verify needs a command, such as "npm test"');
  if (forks && (!command || !flags.repo)) throw new UsageError('--verify-fork needs --verify and --repo');
  if (seconds && !command) throw new UsageError('--verify-timeout needs --verify');
  const verify = command ? { command, env: context.env, seconds } : undefined;
  const reader = context.json || flags.check ? 'program' : 'people';
  const withText = flags.lines || flags.html !== undefined;
  function ask(readBy: typeof reader, onNote: CliContext['note']): Promise<Assessment> {
    const leaveOut = leftOutFor(readBy, flags);
    // Left alone, V8 lets the heap grow to four times what is in use, which for thousands of branches is a gigabyte.
    setFlagsFromString('--heap-growing-percent=40');
    const progress = startProgress(context.note, 'Reading the repository');
    return askScan(homeOf(context), {
      ...flags,
      target,
      leaveOut,
      detail: withText ? 'text' : context.json ? 'lines' : undefined,
      deep: flags.deep || verify ? { verify, forks } : undefined,
      onProgress: (step) => progress.step(step),
      onNote,
    }).finally(() => progress.stop());
  }
  const [assessment, terminal] = await Promise.all([
    ask(reader, context.note),
    context.json ? undefined : import('../../../features/scan/terminal.js'),
  ]);

  if (assessment.failures.length > 0) context.fail();
  for (const failure of assessment.failures) context.note(`Could not read the ${failure}`);
  if (
    flags.branches &&
    assessment.changes.length === 0 &&
    !Object.values(assessment.scan.leftOut ?? {}).flat().length
  ) {
    context.note(`No change matches --branches ${flags.branches.join(' ')}.`);
  }
  if (flags.check && assessment.findings.some(failsScan)) context.fail();
  // First, because a reader such as `head` can end the process once we print.
  if (flags.html !== undefined) {
    const { renderScanPage } = await import('../../../features/scan/html.js');
    // The page is for people, whoever reads the rest. Its queue may differ without the branches that it leaves out.
    const differs = leftOutFor('people', flags).some((kind) => assessment.changes.some((change) => change[kind]));
    // The user's command may take hours, so it is not run again for that.
    const shown = differs && !verify ? await ask('people', () => {}) : assessment;
    await writePage(resolve(context.cwd, flags.html), renderScanPage(shown));
  }
  if (terminal) context.print(assessment, (_, screen) => terminal.renderScan(assessment, screen, flags));
  else await context.printLong(scanResult(assessment));
  if (flags.html !== undefined) context.note(`Wrote ${flags.html}`);
}
