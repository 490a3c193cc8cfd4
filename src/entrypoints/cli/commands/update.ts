import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineUpdate(program: Command): void {
  defineCommand(program, {
    usage: 'update [refs...]',
    summary: 'Merge the base into branches, resolving the conflicts that need no judgement',
    examples: ['squad-tower update', 'squad-tower update ui-team/cart --apply'],
  })
    .option('--apply', 'push the merges; without it, nothing is changed')
    .option('--base <branch>', 'the branch to merge (default: the default branch)')
    .action(lazily(async () => (await import('../run/update.js')).runUpdate));
}
