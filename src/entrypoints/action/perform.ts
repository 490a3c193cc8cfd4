import type { Target } from '../../engine/open-forge.js';
import { type RunReport, reconcile } from '../../engine/reconcile.js';
import { respond } from '../../engine/respond.js';
import { sweepGitHub } from '../../engine/sweep.js';
import type { WorkflowEvent } from './event.js';
import type { Task } from './inputs.js';
import type { StepResult } from './result.js';
import { inRounds } from './rounds.js';
import { answerResult, runResult } from './run-result.js';
import { sweepResult } from './sweep-result.js';

export async function perform(
  task: Task,
  target: Target,
  event: WorkflowEvent,
  signal: AbortSignal,
): Promise<StepResult> {
  const { dryRun } = task;
  if (task.command === 'sweep') return sweepResult(await sweepGitHub({ ...target, apply: !dryRun, signal }));
  if (task.command === 'watch') return (await import('./watch.js')).watchInWorkflow(target, dryRun, signal);

  const options = {
    ...target,
    dryRun,
    thorough: event.thorough,
    catchUp: !event.fromFork,
    withStatus: true,
    deep: true,
    signal,
  };
  function settle<Report extends RunReport>(run: () => Promise<Report>): Promise<Report> {
    return dryRun ? run() : inRounds(run, { signal });
  }
  if (task.command !== 'respond') return runResult(await settle(() => reconcile(options)), event);

  const { issue, response, close } = task;
  const report = await settle(() => respond({ ...options, issue, response, close }));
  return answerResult(report, event);
}
