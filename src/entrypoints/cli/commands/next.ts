import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineNext(program: Command): void {
  defineCommand(program, {
    usage: 'next',
    summary: 'Say what to fix and which issue to start, and claim it',
    examples: [
      'squad-tower next',
      'squad-tower next --claim --as ui-1',
      'squad-tower next --team ui-team --repo acme/shop --json',
    ],
  })
    .option('--team <name>', "only this team's issues (default: the active SubSquad, else every team's)")
    .option('--repo <owner/name>', "the repository on GitHub (default: git's origin)")
    .option('--claim', 'claim the first issue that is free, and print only that one')
    .option('--as <name>', 'who is asking (default: SQUAD_TOWER_HOLDER, else this working tree)')
    .action(lazily(async () => (await import('../run/next.js')).runNext));
}
