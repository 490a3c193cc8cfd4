import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineRead(program: Command): void {
  defineCommand(program, {
    usage: 'read',
    summary: "Show a squad's members, routes, stack and decisions",
    examples: [
      'squad-tower read ../platform',
      'squad-tower read acme/platform --about "token expiry"',
      'squad-tower read https://dev.azure.com/acme/shop/_git/platform --json',
    ],
  })
    .argument('<squad>', 'a registered name, a path, owner/name or a git URL')
    .option('--about <words>', 'show only what matches these words, best match first')
    .option('--all', 'list everything, not only what fits a screen')
    .action(lazily(async () => (await import('../run/read.js')).runRead));
}
