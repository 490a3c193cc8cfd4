import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

const AGENTS = [
  ['claude', 'Claude Code'],
  ['copilot', 'Copilot CLI'],
  ['codex', 'Codex'],
] as const;

export function defineHook(program: Command): void {
  const hook = defineCommand(program, {
    usage: 'hook',
    summary: 'Stop an edit or a push that is out of lane or claimed by another; `init --agents` installs these',
    examples: ['squad-tower hook claude < event.json'],
    json: false,
  });
  for (const [name, agent] of AGENTS) {
    defineCommand(hook, {
      usage: name,
      summary: `Check the edit that ${agent} describes on standard input, and answer in its protocol`,
      examples: [`squad-tower hook ${name} < event.json`],
      json: false,
    }).action(lazily(async () => (await import('../run/hook.js')).editHook(name)));
  }
  defineCommand(hook, {
    usage: 'pre-push',
    summary: 'Check the push that git describes on standard input, and exit 1 to stop it',
    examples: ['squad-tower hook pre-push origin ../shop.git < refs.txt'],
    json: false,
  })
    .argument('[remote]', "the remote's name, as git gives it")
    .argument('[url]', "the remote's address, as git gives it")
    .action(lazily(async () => (await import('../run/hook.js')).runPushHook));
}
