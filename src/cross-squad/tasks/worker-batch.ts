import { pushLeased, retryLostRaces } from '../../platform/git/push.js';
import { mostUrgentFirst } from '../../util/priority.js';
import { count } from '../../util/text/words.js';
import type { KeptResult } from './outbox.js';
import type { Queue, QueueState } from './queue.js';
import { isFor, type Machine } from './settings.js';
import { type Task, withFields } from './task.js';

export interface Start {
  task: Task;
  /** Its file once it is marked `executing`. */
  marked: string;
}

/** All that one worker has to say on the branch, said in one commit, since every worker contends for it. */
export interface Batch {
  /** Claimed, and to be marked `executing`. */
  starts: readonly Start[];
  /** Interrupted, and safe to repeat. */
  repeats: readonly Task[];
  results: readonly KeptResult[];
}

export interface Published {
  /** What the commit was made on. */
  state: QueueState;
  /** Those of `starts` that were still pending, and are now marked. Only these may run. */
  started: Start[];
  repeated: Task[];
}

export function isOpen({ status, hasResult }: QueueState['tasks'][number]): boolean {
  return !hasResult && (status === 'pending' || status === 'executing');
}

export function startOf(task: Task, machine: string): Start {
  const mark = { status: 'executing', executing_machine: machine, started_at: new Date().toISOString() };
  return { task, marked: withFields(task, mark) };
}

export function publish(queue: Queue, first: QueueState, batch: Batch): Promise<Published> {
  return retryLostRaces(first.branch, async (isRetry) => {
    const state = isRetry ? await queue.refresh() : first;
    const { edits, ...published } = planBatch(state, batch);
    if (Object.keys(edits).length === 0) return published;
    await pushLeased(queue.git, [await queue.commitOn(state, edits, messageFor(batch, published))]);
    return published;
  });
}

function planBatch(state: QueueState, batch: Batch): Published & { edits: Record<string, string> } {
  const edits: Record<string, string> = {};
  const byFile = new Map(state.tasks.map((task) => [task.file, task]));
  const started = batch.starts.filter(({ task, marked }) => {
    const now = byFile.get(task.file);
    // An earlier push of ours arrived, though its answer did not.
    if (now?.text === marked) return true;
    // Any edit since it was chosen, a cancellation above all, means that it must be chosen afresh.
    return state.settings.enabled && now?.text === task.text && isOpen(now);
  });
  for (const { task, marked } of started) if (byFile.get(task.file)?.text !== marked) edits[task.file] = marked;
  const repeated = batch.repeats.filter((task) => {
    const now = byFile.get(task.file);
    return now?.text === task.text && isOpen(now);
  });
  for (const task of repeated) {
    const fresh = { status: 'pending', retry_count: task.attempt, executing_machine: null, started_at: null };
    edits[task.file] = withFields(task, fresh);
  }
  for (const result of batch.results) {
    if (result.branch !== state.branch) continue;
    const task = state.tasks.find(({ id }) => id === result.id);
    if (task && task.attempt !== result.attempt) {
      // Under its usual name it would pass for the result of the newer attempt.
      edits[result.resultFile.replace(/[^/]+$/, (name) => `attempt-${result.attempt}/${name}`)] = result.resultText;
      continue;
    }
    if (task?.hasResult && task.status === result.status && task.status !== 'cancelled') continue;
    edits[result.resultFile] = result.resultText;
    if (task && task.status !== result.status) edits[task.file] = withFields(task, { status: result.status });
  }
  return { state, started, repeated, edits };
}

/** Ids stay out of it: on the default branch, an id such as `fixes #1` would close an issue. */
function messageFor({ results }: Batch, { started, repeated }: Published): string {
  const parts = [
    started.length > 0 && `start ${count(started.length, 'task')}`,
    results.length > 0 && `record ${count(results.length, 'result')}`,
    repeated.length > 0 && `repeat ${count(repeated.length, 'interrupted task')}`,
  ];
  return `Cross-machine tasks: ${parts.filter(Boolean).join(', ')} [skip ci]`;
}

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
