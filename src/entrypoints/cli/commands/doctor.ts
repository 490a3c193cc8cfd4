import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineDoctor(program: Command): void {
  defineCommand(program, {
    usage: 'doctor',
    summary: 'Check the setup, and say how to fix each fault',
    examples: ['squad-tower doctor', 'squad-tower doctor --repo acme/shop --json'],
  })
    .option('--repo <owner/name>', "examine this repository's default branch on GitHub, not the files here")
    .action(lazily(async () => (await import('../run/doctor.js')).runDoctor));
}
