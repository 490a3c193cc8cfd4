import { UsageError } from '../../util/errors.js';
import type { Priority } from '../../util/priority.js';
import { describeProblem } from '../../util/problem.js';
import { since } from '../../util/time.js';
import { likelyMeant, sameName } from '../../util/text/words.js';
import { isOpenToAll } from './all-machines.js';
import { readTaskClaims, type TaskClaim } from './leases.js';
import type { Queue, QueuedTask, QueueState } from './queue.js';
import { claimName, isForAll } from './task.js';

export interface ClaimedTask extends QueuedTask {
  claim?: TaskClaim;
}

export interface QueueView extends QueueState {
  tasks: ClaimedTask[];
}

/** A task as commands report it. */
export interface TaskSummary {
  id: string;
  file: string;
  /** The file's status, corrected by its claim and its result. */
  status: string;
  target: string;
  command: string;
  priority: Priority;
  attempt: number;
  description: string | null;
  createdAt: string | null;
  machine: string | null;
  exitCode: number | null;
}

export async function viewQueue(queue: Queue): Promise<QueueView> {
  // Claims first: a task that ends between the two reads then shows its result, not a claim without one.
  const claims = await readTaskClaims(queue);
  const state = await queue.refresh();
  return { ...state, tasks: state.tasks.map((task) => ({ ...task, claim: claims.get(claimName(task)) })) };
}

export function statusOf(task: ClaimedTask, { settings }: QueueState, now = new Date()): string {
  if (task.status !== 'pending' && task.status !== 'executing') return task.status;
  if (task.hasResult) return task.result?.status ?? 'finished';
  // A finished claim without a result: the task has run, and its machine has yet to push what came of it.
  if (task.claim) return { held: 'executing', expired: 'interrupted', finished: 'finished' }[task.claim.state];
  if (task.status === 'pending' && isForAll(task)) return isOpenToAll(task, now) ? 'open' : 'closed';
  if (task.status === 'pending') return 'pending';
  // Other watchers hold no claim, so all we can know is whether the task's time is up.
  const allowedMs = (task.timeoutMinutes ?? settings.timeoutMinutes) * 60_000;
  return task.startedAt && since(task.startedAt, now) < allowedMs ? 'executing' : 'interrupted';
}

export function machineOf(task: ClaimedTask): string | undefined {
  const holder = task.claim?.state === 'finished' ? undefined : task.claim?.holder;
  return task.result?.executing_machine ?? task.executingMachine ?? holder;
}

export function summarise(task: ClaimedTask, state: QueueState): TaskSummary {
  const { id, file, target, command, priority, attempt } = task;
  return {
    id,
    file,
    status: statusOf(task, state),
    target,
    command,
    priority,
    attempt,
    description: task.description ?? null,
    createdAt: task.createdAt ?? null,
    machine: machineOf(task) ?? null,
    exitCode: task.result?.exit_code ?? null,
  };
}

export function findTask(view: QueueView, id: string): ClaimedTask {
  const task = view.tasks.find((candidate) => sameName(candidate.id, id));
  if (task) return task;
  const broken = view.problems.find(({ file }) => sameName(file.replace(/^.*\/|\.\w+$/g, ''), id));
  if (broken) throw new UsageError(describeProblem(broken));
  const meant = likelyMeant(
    id,
    view.tasks.map((candidate) => candidate.id),
  );
  throw new UsageError(
    `no task on ${view.branch} has the id "${id}": ${meant ? `did you mean ${meant}?` : 'see `tasks list`'}`,
  );
}
