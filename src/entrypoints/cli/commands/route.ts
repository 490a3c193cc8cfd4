import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineRoute(program: Command): void {
  defineCommand(program, {
    usage: 'route',
    summary: 'Show who would get the request on standard input, and why',
    examples: [
      'echo "The login form loses focus" | squad-tower route',
      'squad-tower route --hint tester --json < request.md',
    ],
  })
    .option('--hint <member>', 'a member or a role; overrides a Routing: line in the text')
    .action(lazily(async () => (await import('../run/route.js')).runRoute));
}
