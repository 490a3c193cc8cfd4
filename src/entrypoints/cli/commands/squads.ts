import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineSquads(program: Command): void {
  const squads = defineCommand(program, {
    usage: 'squads',
    summary: 'List the squads that can be read and asked from here, or register one',
    examples: ['squad-tower squads', 'squad-tower squads --org acme --json', 'squad-tower squads add infra ../infra'],
    json: false,
  });

  defineCommand(squads, {
    usage: 'list',
    summary: 'Show where each squad is, what it can do, and which transports are open',
    examples: ['squad-tower squads list --org acme'],
    isDefault: true,
  })
    .option('--org <name>', "also find the squads in this GitHub organisation's repositories")
    .option('--refresh', 'check every squad now, though a long list is remembered for ten minutes')
    .action(lazily(async () => (await import('../run/squads.js')).runList));

  defineCommand(squads, {
    usage: 'add',
    summary: 'Register a squad by its folder, OWNER/NAME, git URL or A2A host',
    examples: [
      'squad-tower squads add infra ../infra',
      'squad-tower squads add acme/security',
      'squad-tower squads add http://127.0.0.1:4100',
    ],
  })
    .usage('[options] [name] <location>')
    .argument('[name]', "what to call it (default: its manifest's name, or else its folder's)")
    .argument('[location]', 'a folder, OWNER/NAME, a git URL, or the address of an A2A host')
    .option('--global', 'add it to your own registry, which counts in every folder')
    .action(lazily(async () => (await import('../run/squads.js')).runAdd));

  defineCommand(squads, {
    usage: 'remove <name>',
    summary: 'Take a squad out of the registry',
    examples: ['squad-tower squads remove infra'],
  })
    .option('--global', 'take it out of your own registry')
    .action(lazily(async () => (await import('../run/squads.js')).runRemove));
}
