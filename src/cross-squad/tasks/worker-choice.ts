import { mostUrgentFirst } from '../../util/priority.js';
import type { QueueState } from './queue.js';
import { isFor, type Machine } from './settings.js';
import type { Task } from './task.js';
import { isOpen } from './worker-batch.js';

/** The unfinished tasks that a machine answers to: by priority, then oldest first, then those without a date. */
export function openTasksFor({ tasks }: QueueState, machine: Machine): Task[] {
  return tasks
    .filter((task) => isOpen(task) && isFor(task, machine))
    .sort((a, b) => mostUrgentFirst(a.priority, b.priority) || timeOf(a) - timeOf(b) || (a.file < b.file ? -1 : 1));
}

function timeOf({ createdAt = '' }: Task): number {
  const time = Date.parse(createdAt);
  return Number.isNaN(time) ? Number.MAX_SAFE_INTEGER : time;
}
