import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineValidate(program: Command): void {
  defineCommand(program, {
    usage: 'validate',
    summary: 'Check the team file, configuration, roster and routes in the working tree',
    examples: ['squad-tower validate', 'squad-tower -C ../shop validate --json'],
  }).action(lazily(async () => (await import('../run/validate.js')).runValidate));
}
