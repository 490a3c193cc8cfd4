import { hostname } from 'node:os';
import { commandLineOf } from '../../../cross-squad/tasks/allow-list-split.js';
import { diagnose } from '../../../cross-squad/tasks/diagnose.js';
import { addTask, cancelTask, type Edited, retryTask } from '../../../cross-squad/tasks/edit.js';
import { type Queue, withQueue } from '../../../cross-squad/tasks/queue.js';
import { renderTaskDetails, renderTaskList } from '../../../cross-squad/tasks/queue-terminal.js';
import { findTask, summarise, viewQueue } from '../../../cross-squad/tasks/queue-view.js';
import { machineNames } from '../../../cross-squad/tasks/settings.js';
import { cacheFolder } from '../../../util/environment.js';
import type { Priority } from '../../../util/priority.js';
import { describeProblem, errorsIn } from '../../../util/problem.js';
import { printable } from '../../../util/text/terminal.js';
import type { CliContext } from '../shared/context.js';

interface Options {
  branch?: string;
}

interface AddOptions extends Options {
  to: string;
  id?: string;
  priority: Priority;
  description?: string;
  timeout?: string;
  safeToRepeat?: boolean;
}

function onQueue<T>({ cwd, env }: CliContext, { branch }: Options, use: (queue: Queue) => Promise<T>): Promise<T> {
  return withQueue({ cwd, env, cacheFolder: cacheFolder({ cwd, env }), branch }, use);
}

function report(context: CliContext, edited: Edited, line: string): void {
  context.print(edited, () => printable(line));
  for (const warning of edited.warnings) context.note(`warning: ${warning}`);
}

export async function runTasksAdd(context: CliContext, words: string[], options: AddOptions): Promise<void> {
  const { to: target, id, priority, description, timeout, safeToRepeat } = options;
  const timeoutMinutes = timeout === undefined ? undefined : Number(timeout);
  const request = { id, source: hostname(), target, priority, description, timeoutMinutes, safeToRepeat };
  const added = await onQueue(context, options, (queue) =>
    addTask(queue, { ...request, command: commandLineOf(words) }),
  );
  report(context, added, `Added ${added.id} for ${added.target}, and pushed it to ${added.branch}.`);
}

export async function runTasksRetry(context: CliContext, id: string, options: Options): Promise<void> {
  const retried = await onQueue(context, options, (queue) => retryTask(queue, id));
  report(context, retried, `${retried.id} is pending again, as attempt ${retried.attempt}.`);
}

export async function runTasksCancel(context: CliContext, id: string, options: Options): Promise<void> {
  const cancelled = await onQueue(context, options, (queue) => cancelTask(queue, id));
  report(context, cancelled, `${cancelled.id} is cancelled.`);
}

export async function runTasksList(context: CliContext, options: Options & { machine?: string }): Promise<void> {
  const view = await onQueue(context, options, viewQueue);
  const { branch, settings } = view;
  const machine = machineNames(settings, { machine: options.machine, hostname: hostname() });
  const problems = diagnose(view, machine);
  const tasks = view.tasks.map((task) => summarise(task, view));
  context.print({ branch, enabled: settings.enabled, tasks, problems }, (_, { columns }) =>
    renderTaskList(branch, tasks, columns),
  );
  for (const problem of problems) context.note(`${problem.severity}: ${describeProblem(problem)}`);
  if (errorsIn(settings.problems).length > 0) context.note('No worker runs any task until the settings are fixed.');
}

export async function runTasksShow(context: CliContext, id: string, options: Options): Promise<void> {
  const view = await onQueue(context, options, viewQueue);
  const task = findTask(view, id);
  const machine = machineNames(view.settings, { hostname: hostname() });
  const problems = diagnose(view, machine).filter(({ file }) => [task.file, ...task.resultFiles].includes(file));
  const summary = summarise(task, view);
  context.print({ ...summary, result: task.result ?? null, problems }, (_, { columns }) =>
    renderTaskDetails(summary, task.result, columns),
  );
  for (const problem of problems) context.note(`${problem.severity}: ${describeProblem(problem)}`);
}
