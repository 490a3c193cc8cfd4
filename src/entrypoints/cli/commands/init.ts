import { type Command, Option } from 'commander';
import type { TeamOrigin } from '../../init/propose-teams.js';
import { defineCommand, lazily } from '../shared/define.js';

const ORIGINS: readonly TeamOrigin[] = ['workspaces', 'codeowners', 'folders'];

export function defineInit(program: Command): void {
  defineCommand(program, {
    usage: 'init',
    summary: 'Propose teams and write the team file, an advisory configuration and a workflow, overwriting nothing',
    examples: ['squad-tower init', 'squad-tower init --from codeowners --dry-run', 'squad-tower init --agents'],
  })
    .addOption(new Option('--from <origin>', 'where to find teams; by default the first that has any').choices(ORIGINS))
    .option(
      '--action <owner/repo@ref>',
      'where the workflow finds the Action; by default where this copy came from, if known',
    )
    .addOption(
      new Option(
        '--agents',
        'instead, register the MCP server and a skill for Copilot, VS Code and Claude Code',
      ).conflicts(['from', 'action']),
    )
    .option('--dry-run', 'show what would be written, and write nothing')
    .action(lazily(async () => (await import('../run/init.js')).runInit));
}
