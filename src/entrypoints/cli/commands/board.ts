import { type Command, Option } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

export function defineBoard(program: Command): void {
  defineCommand(program, {
    usage: 'board',
    summary: 'Show what each team has ready, running, blocked, stalled and colliding',
    examples: [
      'squad-tower board',
      'squad-tower board --team ui-team',
      'squad-tower board --repo acme/shop --html board.html',
      'squad-tower board --squads --html squads.html',
    ],
  })
    .option('--repo <owner/name>', "the repository on GitHub (default: the clone's origin, if a token is set)")
    .option('--team <name>', 'only this team')
    .option('--all', 'show dormant branches too, as --json does')
    .option('--active', 'leave dormant branches out of --json too')
    .option('--deep', 'also find changes that merge cleanly and break together')
    .addOption(
      new Option('--squads', "show every known squad's focus, open requests, blocked work and conflicts").conflicts([
        'repo',
        'team',
        'all',
        'active',
        'deep',
      ]),
    )
    .option('--html <file>', 'also write the board as one self-contained page')
    .action(lazily(async () => (await import('../run/board.js')).runBoard));
}
