import { type Command, Option } from 'commander';
import { VIAS } from '../../../cross-squad/transports/index.js';
import { REQUEST_TYPES } from '../../../cross-squad/types.js';
import { PRIORITIES } from '../../../util/priority.js';
import { defineCommand, lazily } from '../shared/define.js';
import { seconds, wholeNumber, withAgentOptions } from '../shared/options.js';

export function defineAsk(program: Command): void {
  const ask = defineCommand(program, {
    usage: 'ask [squad] [question]',
    summary: 'Ask a squad; standard input is added to the question, and only the answer is printed',
    examples: [
      'squad-tower ask platform "Which database do you use?"',
      'git diff | squad-tower ask security "Review this" | squad-tower ask docs "Summarise"',
      'squad-tower ask platform "Raise the quota" --type task_delegation --explain',
      'squad-tower ask --all "Who still needs Node 20?"',
    ],
  })
    .usage('[options] <squad | --all> [question]')
    .addOption(new Option('--via <transport>', 'how it travels (default: see --explain)').choices(VIAS))
    .addOption(new Option('--type <type>', `the kind of request (default: ${REQUEST_TYPES[0]})`).choices(REQUEST_TYPES))
    .addOption(new Option('--priority <level>', 'how urgent it is').choices(PRIORITIES).default('normal'))
    .option('--to <member>', 'the member or role that should answer')
    .option('--origin <owner/name#12>', 'the issue that the request comes from')
    .option('--follow <id>', 'continue an earlier request to this squad, by its transport and with its type')
    .option('--explain', 'show which transport would be used, and why; send nothing')
    .option('--wait', 'wait for the answer to a file or an issue')
    .option('--no-wait', 'by a2a, leave once the host has taken the request')
    .option('--timeout <seconds>', 'stop waiting for the answer after this long; implies --wait', seconds)
    .option('--all', 'ask every known squad, and label each answer')
    .option('--concurrency <number>', 'with --all, how many squads are asked at once (default: 4)', wholeNumber);
  withAgentOptions(ask).action(lazily(async () => (await import('../run/ask.js')).runAsk));
}
