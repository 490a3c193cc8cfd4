import { type Command, Option } from 'commander';
import type { TeamOrigin } from '../../init/propose-teams.js';
import { defineCommand, lazily } from '../shared/define.js';

const ORIGINS: readonly TeamOrigin[] = ['devcontainers', 'workspaces', 'codeowners', 'folders'];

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
        'instead, install the hooks, the MCP server and the work loop for Claude Code, Copilot and Codex',
      ).conflicts(['from', 'action']),
    )
    .option('--dry-run', 'show what would be written, and write nothing')
    .action(lazily(async () => (await import('../run/init.js')).runInit));
}
