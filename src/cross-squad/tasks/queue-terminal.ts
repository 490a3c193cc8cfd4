import { groupBy } from '../../util/collections.js';
import { alignRows } from '../../util/text/columns.js';
import { printable, printableLines } from '../../util/text/terminal.js';
import { count, shorten } from '../../util/text/words.js';
import type { TaskSummary } from './queue-view.js';
import type { TaskResult } from './task.js';

const SHOWN_COMMAND = 200;

function interruption({ id, status, machine }: TaskSummary): string[] {
  if (status !== 'interrupted') return [];
  const where = machine ? ` on ${machine}` : '';
  return [
    printable(
      `${id} was interrupted${where} and may have done part of its work: \`tasks retry\` runs it again, \`tasks cancel\` withdraws it.`,
    ),
  ];
}

export function renderTaskList(branch: string, tasks: readonly TaskSummary[], columns: number): string {
  if (tasks.length === 0) return printable(`No tasks on ${branch}. Add one with \`squad-tower tasks add -- COMMAND\`.`);
  const totals = [...groupBy(tasks, ({ status }) => status)].map(([status, group]) => `${group.length} ${status}`);
  const rows = tasks.map(({ id, status, target, machine, priority, command }) =>
    [id, status, target, machine ?? '-', priority, shorten(command, SHOWN_COMMAND)].map(printable),
  );
  return [
    printable(`${count(tasks.length, 'task')} on ${branch}: ${totals.join(', ')}`),
    ...alignRows([['ID', 'STATUS', 'FOR', 'TAKEN BY', 'PRIORITY', 'COMMAND'], ...rows], columns),
    ...tasks.flatMap(interruption),
  ].join('\n');
}

export function renderTaskDetails(task: TaskSummary, result: Partial<TaskResult> | undefined, columns: number): string {
  const facts = {
    Description: task.description,
    Command: task.command,
    For: task.target,
    Priority: task.priority,
    Attempt: task.attempt,
    Created: task.createdAt,
    'Taken by': task.machine,
    Started: result?.started_at,
    Ended: result?.completed_at,
    'Exit code': task.exitCode,
    File: task.file,
  };
  const rows = Object.entries(facts).flatMap(([name, value]) =>
    value === null || value === undefined ? [] : [[name, printable(String(value))]],
  );
  const output = Object.entries({ 'Standard output': result?.stdout, 'Standard error': result?.stderr }).flatMap(
    ([name, text]) => (text ? ['', `${name}:`, printableLines(text).trimEnd()] : []),
  );
  return [printable(`${task.id}: ${task.status}`), ...alignRows(rows, columns), ...interruption(task), ...output].join(
    '\n',
  );
}
