import type { Command } from 'commander';
import { defineCommand, lazily, refuseCommand } from '../shared/define.js';

export function defineSweep(program: Command): void {
  const sweep = defineCommand(program, {
    usage: 'sweep',
    summary: "Find the agents' branches whose work has landed, and delete them if asked",
    examples: [
      'squad-tower sweep --repo acme/shop',
      'squad-tower sweep --repo acme/shop --apply',
      'squad-tower sweep restore squad/12-cart --repo acme/shop',
    ],
  })
    .option('--apply', 'archive and delete; without it, nothing is changed')
    .option('--repo <owner/name>', 'sweep this repository on GitHub (default: the one that this clone pushes to)')
    // A misspelt `restore` arrives as an argument, and so does a branch that someone hopes to sweep alone.
    .allowExcessArguments()
    .hook('preAction', (self, chosen) => {
      if (chosen !== self || self.args.length === 0) return;
      refuseCommand(self, self.args[0] ?? '', 'sweep judges every branch, and its one command is restore');
    })
    .action(lazily(async () => (await import('../run/sweep.js')).runSweep));

  defineCommand(sweep, {
    usage: 'restore <branch>',
    summary: 'Bring back a branch that a sweep deleted',
    examples: ['squad-tower sweep restore squad/12-cart', 'squad-tower sweep restore squad/12-cart --repo acme/shop'],
  })
    .allowExcessArguments(false)
    .option('--repo <owner/name>', "restore it in this repository on GitHub (default: git's origin)")
    .action(lazily(async () => (await import('../run/sweep.js')).runRestore));
}
