import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { seconds } from '../shared/options.js';

export function defineWatch(program: Command): void {
  defineCommand(program, {
    usage: 'watch',
    summary: 'Tell squads of security advisories and news that concern them',
    examples: ['squad-tower watch --dry-run', 'squad-tower watch --once --json', 'squad-tower watch --interval 3600'],
  })
    .option('--once', 'do one round and exit')
    .option('--interval <seconds>', 'the time between rounds', seconds, 86_400)
    .option('--dry-run', 'do one round, show what is new, and send nothing')
    .action(lazily(async () => (await import('../run/watch.js')).runWatch));
}
