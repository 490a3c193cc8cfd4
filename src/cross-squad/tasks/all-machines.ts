import { pushLeased, retryLostRaces } from '../../platform/git/push.js';
import { sha256 } from '../../util/digest.js';
import { count, sameName } from '../../util/text/words.js';
import { HOUR_MS, since } from '../../util/time.js';
import type { Queue, QueuedTask, QueueState } from './queue.js';
import { idFault, isForAll, TASKS_FOLDER, type Task, withFields } from './task.js';

/** Without an end, a machine that joins next year would run every such task there ever was. */
const OPEN_MS = 24 * HOUR_MS;

/** Whether a worker that sees this task for all machines now would run it. */
export function isOpenToAll(task: QueuedTask, now = new Date()): boolean {
  const from = task.retriedAt ?? task.createdAt ?? task.committedAt;
  return isForAll(task) && task.status === 'pending' && !task.hasResult && !!from && since(from, now) < OPEN_MS;
}

export function copiesOf<T extends Task>({ id }: Task, tasks: readonly T[]): T[] {
  return tasks.filter(({ copyOf }) => copyOf !== undefined && sameName(copyOf, id));
}

function copyId({ id }: Task, machine: string): string {
  const plain = `${id}@${machine}`;
  return idFault(plain) ? `copy-${sha256(plain.toLowerCase(), 20)}` : plain;
}

function missingCopies({ tasks, files, settings }: QueueState, machine: string): [string, string][] {
  return tasks
    .filter((task) => settings.enabled && isOpenToAll(task))
    .flatMap((task): [string, string][] => {
      const id = copyId(task, machine);
      const file = `${TASKS_FOLDER}/${id}.yaml`;
      if (tasks.some((other) => sameName(other.id, id)) || files.some((other) => sameName(other, file))) return [];
      return [[file, withFields(task, { id, target_machine: machine, copy_of: task.id, retry_count: null })]];
    });
}

/**
 * Queues this machine's copy of each task for all machines, and says whether there was any. A copy is an ordinary task,
 * with its own claim and result.
 */
export function queueCopies(queue: Queue, first: QueueState, machine: string): Promise<boolean> {
  return retryLostRaces(first.branch, async (isRetry) => {
    const state = isRetry ? await queue.refresh() : first;
    const copies = missingCopies(state, machine);
    if (copies.length === 0) return isRetry;
    const message = `Cross-machine tasks: take a copy of ${count(copies.length, 'task')} [skip ci]`;
    await pushLeased(queue.git, [await queue.commitOn(state, Object.fromEntries(copies), message)]);
    return true;
  });
}
