import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { seconds } from '../shared/options.js';

const TEAM = ['--team <team>', "use this team's signals, by name or domainId (default: this repository's)"] as const;

export function defineSignal(program: Command): void {
  const signal = defineCommand(program, {
    usage: 'signal',
    summary: 'Send and read file signals between teams, offline',
    examples: ['squad-tower signal status', 'squad-tower signal inbox --team frontend'],
    json: false,
  });

  defineCommand(signal, {
    usage: 'send',
    summary: "Put a signal in a team's inbox; its body is read from standard input",
    examples: [
      'echo "Skip the legacy utils." | squad-tower signal send --to frontend --type directive --subject "Focus on auth"',
      'squad-tower signal send --team frontend --reply-to ID --type report --subject Done --body "All green."',
    ],
  })
    .option('--to <team>', 'a name, a domainId, meta-squad, or all; a reply goes to the sender by default')
    .requiredOption('--type <type>', 'directive, question, report or alert')
    .requiredOption('--subject <text>', 'a short summary')
    .option('--body <text>', 'the message, in place of standard input')
    .option('--reply-to <id>', 'the signal that this answers')
    .option('--team <team>', 'send as this team (default: the one that you work in)')
    .action(lazily(async () => (await import('../run/signal.js')).runSend));

  defineCommand(signal, {
    usage: 'inbox',
    summary: 'List the unacknowledged signals, oldest first',
    examples: ['squad-tower signal inbox --team frontend --json'],
  })
    .option(...TEAM)
    .option('--all', 'include acknowledged signals')
    .action(lazily(async () => (await import('../run/signal.js')).runInbox));

  defineCommand(signal, {
    usage: 'outbox',
    summary: 'List the signals that were sent or wait for a relay',
    examples: ['squad-tower signal outbox --team frontend'],
  })
    .option(...TEAM)
    .action(lazily(async () => (await import('../run/signal.js')).runOutbox));

  defineCommand(signal, {
    usage: 'ack <id>',
    summary: 'Acknowledge a signal, by its id or file name',
    examples: ['squad-tower signal ack ID --team frontend'],
  })
    .option(...TEAM)
    .action(lazily(async () => (await import('../run/signal.js')).runAck));

  defineCommand(signal, {
    usage: 'watch',
    summary: 'Print unacknowledged signals as they arrive, until stopped',
    examples: ['squad-tower signal watch --team frontend --json'],
  })
    .option(...TEAM)
    .option('--interval <seconds>', 'pause this long between looks', seconds, 1)
    .action(lazily(async () => (await import('../run/signal.js')).runWatch));

  defineCommand(signal, {
    usage: 'relay',
    summary: "Deliver what is in every team's outbox, once",
    examples: ['squad-tower signal relay'],
  }).action(lazily(async () => (await import('../run/signal.js')).runRelay));

  defineCommand(signal, {
    usage: 'status',
    summary: "Show each team's state and unread signals, and which have stalled",
    examples: ['squad-tower signal status'],
  })
    .option('--team <team>', 'show only this team')
    .action(lazily(async () => (await import('../run/signal.js')).runStatus));
}
