import { type Command, Option } from 'commander';
import { PRIORITIES } from '../../../util/priority.js';
import { defineCommand, lazily } from '../shared/define.js';
import { seconds } from '../shared/options.js';

export function defineTasks(program: Command): void {
  const tasks = defineCommand(program, {
    usage: 'tasks',
    summary: 'Queue commands for other machines through git, and run each once',
    examples: ['squad-tower tasks add --to devbox -- npm test', 'squad-tower tasks list', 'squad-tower tasks run'],
    json: false,
  });

  defineCommand(tasks, {
    usage: 'add <command...>',
    summary: 'Push a task to the queue; put its command after --',
    examples: [
      'squad-tower tasks add -- npm test',
      'squad-tower tasks add --to devbox --priority high -- node scripts/train.js --epochs 3',
    ],
  })
    .option('--to <machine>', 'the machine that is to run it, ANY for one of them, or ALL for each', 'ANY')
    .option('--id <id>', 'its id (default: the time and a random ending)')
    .addOption(new Option('--priority <level>', 'workers take the highest first').choices(PRIORITIES).default('normal'))
    .option('--description <text>', 'what it is for')
    .option('--timeout <minutes>', 'stop it after this long (default: task_timeout_minutes)')
    .option('--safe-to-repeat', 'let a worker run it again after it was interrupted')
    .option('--wait', 'then wait for its result, as `tasks wait` does')
    .action(lazily(async () => (await import('../run/tasks.js')).runTasksAdd));

  defineCommand(tasks, {
    usage: 'list',
    summary: 'List the tasks, and whatever keeps one from running',
    examples: ['squad-tower tasks list', 'squad-tower tasks list --json'],
  })
    .option('--machine <name>', "check the queue as this machine (default: the host's name and the aliases)")
    .action(lazily(async () => (await import('../run/tasks.js')).runTasksList));

  defineCommand(tasks, {
    usage: 'show <id>',
    summary: 'Show a task and its result',
    examples: ['squad-tower tasks show nightly-build'],
  }).action(lazily(async () => (await import('../run/tasks.js')).runTasksShow));

  defineCommand(tasks, {
    usage: 'wait <id>',
    summary: 'Wait for a task to end and show its result; exit 1 unless it completed',
    examples: ['squad-tower tasks wait nightly-build --timeout 600'],
  })
    .option('--timeout <seconds>', 'stop waiting after this long; the task goes on', seconds)
    .action(lazily(async () => (await import('../run/tasks.js')).runTasksWait));

  defineCommand(tasks, {
    usage: 'retry <id>',
    summary: 'Queue a new attempt at a task that has ended or was interrupted',
    examples: ['squad-tower tasks retry nightly-build'],
  }).action(lazily(async () => (await import('../run/tasks.js')).runTasksRetry));

  defineCommand(tasks, {
    usage: 'cancel <id>',
    summary: 'Withdraw a task, and have its worker stop it if it is running',
    examples: ['squad-tower tasks cancel nightly-build'],
  }).action(lazily(async () => (await import('../run/tasks.js')).runTasksCancel));

  defineCommand(tasks, {
    usage: 'run',
    summary: 'Poll the queue, and run the tasks for this machine',
    examples: ['squad-tower tasks run', 'squad-tower tasks run --once --machine devbox'],
  })
    .option('--once', 'stop when nothing is left for this machine')
    .option('--machine <name>', "answer to this name (default: the host's name and the aliases)")
    .action(lazily(async () => (await import('../run/tasks-run.js')).runTasksRun));

  for (const command of tasks.commands) {
    command.option('--branch <name>', "the queue's branch (default: queue_branch, else the default branch)");
  }
}
