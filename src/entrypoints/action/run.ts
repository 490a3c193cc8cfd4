import type { Target } from '../../engine/open-forge.js';
import { type RunReport, reconcile } from '../../engine/reconcile.js';
import { respond } from '../../engine/respond.js';
import { sweepGitHub } from '../../engine/sweep.js';
import { fullName } from '../../platform/forge/repo-name.js';
import type { Environment } from '../../util/environment.js';
import { listOf } from '../../util/text/words.js';
import { readEvent, type WorkflowEvent } from './event.js';
import { readTarget, readTask, type Task } from './inputs.js';
import type { StepResult } from './result.js';
import { inRounds } from './rounds.js';
import { answerResult, runResult } from './run-result.js';
import { sweepResult } from './sweep-result.js';

async function perform(task: Task, target: Target, event: WorkflowEvent, signal: AbortSignal): Promise<StepResult> {
  const { dryRun } = task;
  if (task.command === 'sweep') return sweepResult(await sweepGitHub({ ...target, apply: !dryRun, signal }));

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

export async function runAction(env: Environment, signal: AbortSignal): Promise<StepResult> {
  const target = readTarget(env);
  const event = await readEvent(env);
  const task = await readTask(env, event);

  const unreached = new Set<string>();
  const connectTo: Target['connectTo'] = async (repo) => {
    const connection = await target.connectTo(repo);
    if (!connection) unreached.add(fullName(repo));
    return connection;
  };
  const result = await perform(task, { ...target, connectTo }, event, signal);
  if (unreached.size === 0 || result.hints.some((hint) => hint.includes('cross-repo-token'))) return result;
  const hint = `A workflow's own token cannot reach ${listOf([...unreached], 5)}: give the input cross-repo-token to file requests and relay answers there.`;
  return { ...result, hints: [...result.hints, hint] };
}
