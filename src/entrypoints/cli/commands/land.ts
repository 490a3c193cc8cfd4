import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { seconds } from '../shared/options.js';

export function defineLand(program: Command): void {
  defineCommand(program, {
    usage: 'land',
    summary: 'Merge the branches that are ready into the base, each checked as it will land',
    examples: [
      'squad-tower land --all',
      'squad-tower land squad/12-cart squad/14-orders --apply',
      'squad-tower land --all --verify "npm ci && npm test" --apply',
    ],
  })
    .argument('[ref...]', 'the branches to land, in this order')
    .option('--all', 'every branch that is pushed, and neither dormant nor long-lived')
    .option('--base <branch>', 'the branch to land on (default: the default branch)')
    .option('--verify <command>', "land only what passes this command on the merged files; it runs the changes' code")
    .option('--verify-timeout <seconds>', 'stop each run of that command after this long (default: 1800)', seconds)
    .option('--apply', 'push the result; without it, nothing is changed')
    .action(lazily(async () => (await import('../run/land.js')).runLand));
}
