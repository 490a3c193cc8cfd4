import type { Command } from 'commander';
import { withRepository } from '../../../engine/open-forge.js';
import { targetNamed } from '../../../engine/queries/github-target.js';
import { restoreInClone, sweepGit, sweepGitHub } from '../../../engine/sweep.js';
import { type Restoration, restoreBranch } from '../../../features/sweep/restore.js';
import { renderRestoration, renderSweep } from '../../../features/sweep/terminal.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';

export async function runSweep(context: CliContext, options: { repo?: string; apply?: boolean }): Promise<void> {
  const { repo, apply = false } = options;
  const report = await (repo === undefined
    ? sweepGit({ ...homeOf(context), apply, onNote: (message) => context.note(message) })
    : sweepGitHub({ ...targetNamed(homeOf(context), repo), apply }));
  context.print(report, (result, screen) => renderSweep(result, screen, repo));
  for (const failure of report.failures) context.note(`squad-tower: ${failure}`);
  if (report.failures.length > 0) context.fail();
}

async function restore(context: CliContext, branch: string, repo: string | undefined): Promise<Restoration> {
  const now = new Date();
  if (repo !== undefined) {
    return withRepository(targetNamed(homeOf(context), repo), ({ mirror, repository }) =>
      restoreBranch(mirror, { repository: repository.fullName, branch, now }),
    );
  }
  return restoreInClone(homeOf(context), branch, now);
}

export async function runRestore(context: CliContext, branch: string, _: object, command: Command): Promise<void> {
  // Commander gives --repo to `sweep`, which has the same option, wherever on the line it stands.
  const { repo } = command.optsWithGlobals<{ repo?: string }>();
  context.print(await restore(context, branch, repo), renderRestoration);
}
