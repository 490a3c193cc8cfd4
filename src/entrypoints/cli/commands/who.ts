import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineWho(program: Command): void {
  defineCommand(program, {
    usage: 'who',
    summary: 'Show whose lane a path is in, who claims it, and which open changes touch it',
    examples: [
      'squad-tower who shared/types.ts',
      'squad-tower who ui server/new-route.ts --json',
      'squad-tower who ui/cart.ts --check',
      'squad-tower who shared --repo acme/shop',
    ],
  })
    .argument('<path...>', 'files or folders, which need not exist yet')
    .option('--repo <owner/name>', 'look at the pull requests and branches of a repository on GitHub')
    .option('--base <ref>', 'the branch that changes land on (default: the default branch)')
    .option('--check', 'exit with 1 if a path is out of lane or someone else has claimed it')
    .option('--as <name>', 'the holder who asks (default: SQUAD_TOWER_HOLDER, else this working tree)')
    .action(lazily(async () => (await import('../run/who.js')).runWho));
}
