import type { Command } from 'commander';
import { cacheFolder } from '../../base/environment.js';
import { withMirror } from '../../git/mirror.js';
import { targetNamed } from '../../queries/github-target.js';
import { withRepository } from '../../reconcile/read-snapshot.js';
import { sweepGit, sweepGitHub } from '../../reconcile/sweep.js';
import { findPlace } from '../../sweep/place.js';
import { type Restoration, restoreBranch } from '../../sweep/restore.js';
import { renderRestoration, renderSweep } from '../../sweep/terminal.js';
import type { CliContext } from '../context.js';
import { homeOf } from '../home.js';

export async function runSweep(context: CliContext, options: { repo?: string; apply?: boolean }): Promise<void> {
  const { repo, apply = false } = options;

  // Held back until there is a result, so that bad input gets its one line and no other.
  const notes: string[] = [];
  const report = await (repo === undefined
    ? sweepGit({ ...homeOf(context), apply, onNote: (message) => notes.push(message) })
    : sweepGitHub({ ...targetNamed(homeOf(context), repo), apply }));
  for (const note of notes) context.note(note);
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
  const { remote, name } = await findPlace(context.cwd);
  return withMirror(remote, cacheFolder(context), (mirror) => restoreBranch(mirror, { repository: name, branch, now }));
}

export async function runRestore(context: CliContext, branch: string, _: object, command: Command): Promise<void> {
  // Commander gives --repo to `sweep`, which has the same option, wherever on the line it stands.
  const { repo } = command.optsWithGlobals<{ repo?: string }>();
  context.print(await restore(context, branch, repo), renderRestoration);
}
