import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineReconcile(program: Command): void {
  defineCommand(program, {
    usage: 'reconcile',
    summary: 'Do once what the App does: bring checks, comments and labels up to date',
    examples: ['squad-tower reconcile --repo acme/shop --dry-run'],
  })
    .requiredOption('--repo <owner/name>', 'the repository on GitHub')
    .option('--dry-run', 'show what would be written, and write nothing')
    .action(lazily(async () => (await import('../run/reconcile.js')).runReconcile));
}
