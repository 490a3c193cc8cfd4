import { type Command, Option } from 'commander';
import { MATCH_KINDS } from '../../../cross-squad/squads/match-kinds.js';
import { defineCommand, lazily } from '../shared/define.js';
import { wholeNumber } from '../shared/options.js';

export function defineSearch(program: Command): void {
  defineCommand(program, {
    usage: 'search <words...>',
    summary: "Search every known squad's decisions, skills, routes and members",
    examples: ['squad-tower search security policy', 'squad-tower search helm --kind skill --json'],
  })
    .addOption(new Option('--kind <kind>', 'look only through these').choices(MATCH_KINDS))
    .option('--limit <count>', 'the most matches to give (default: 10, and all under --json)', wholeNumber)
    .action(lazily(async () => (await import('../run/search.js')).runSearch));
}
