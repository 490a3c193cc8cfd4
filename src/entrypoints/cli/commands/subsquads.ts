import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineSubsquads(program: Command): void {
  const subsquads = defineCommand(program, {
    usage: 'subsquads',
    summary: 'List the teams, see what each is working on, or choose the active one',
    examples: ['squad-tower subsquads', 'squad-tower subsquads status', 'squad-tower subsquads activate ui-team'],
    json: false,
  }).aliases(['workstreams', 'streams']);

  defineCommand(subsquads, {
    usage: 'list',
    summary: 'List the teams and mark the active one',
    examples: ['squad-tower subsquads list --json'],
    isDefault: true,
  }).action(lazily(async () => (await import('../run/subsquads.js')).runList));

  defineCommand(subsquads, {
    usage: 'status',
    summary: "Show each team's open work",
    examples: ['squad-tower subsquads status', 'squad-tower subsquads status --repo acme/shop'],
  })
    .option('--repo <owner/name>', 'read this repository on GitHub, with its pull requests and issue labels')
    .action(lazily(async () => (await import('../run/subsquads-status.js')).runStatus));

  defineCommand(subsquads, {
    usage: 'activate <name>',
    summary: 'Work as this team in this clone',
    examples: ['squad-tower subsquads activate ui-team'],
  }).action(lazily(async () => (await import('../run/subsquads.js')).runActivate));
}
