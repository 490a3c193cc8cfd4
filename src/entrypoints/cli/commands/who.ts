import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineWho(program: Command): void {
  defineCommand(program, {
    usage: 'who',
    summary: 'Show whose lane a path is in, and which open changes touch it',
    examples: [
      'squad-tower who shared/types.ts',
      'squad-tower who ui server/new-route.ts --json',
      'squad-tower who shared --repo acme/shop',
    ],
  })
    .argument('<path...>', 'files or folders, which need not exist yet')
    .option('--repo <owner/name>', 'look at the open pull requests of a repository on GitHub')
    .option('--base <ref>', 'the branch that changes land on (default: the default branch)')
    .action(lazily(async () => (await import('../run/who.js')).runWho));
}
