import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineNext(program: Command): void {
  defineCommand(program, {
    usage: 'next',
    summary: 'List the issues that are ready to start, those that unblock most first',
    examples: ['squad-tower next', 'squad-tower next --team ui-team --repo acme/shop --json'],
  })
    .option('--team <name>', "only this team's issues (default: the active SubSquad, else every team's)")
    .option('--repo <owner/name>', "the repository on GitHub (default: git's origin)")
    .action(lazily(async () => (await import('../run/next.js')).runNext));
}
