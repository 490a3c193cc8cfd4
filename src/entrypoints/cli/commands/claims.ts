import { type Command, InvalidArgumentError } from 'commander';
import { limits } from '../../../util/limits.js';
import { defineCommand, lazily } from '../shared/define.js';
import { wholeNumber } from '../shared/options.js';

const HOLDER = 'the holder (default: SQUAD_TOWER_HOLDER, else this working tree)';

function minutes(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= limits.claimMinutes) return value;
  throw new InvalidArgumentError(`Give a number of minutes above 0, such as 90 or 0.5, up to ${limits.claimMinutes}.`);
}

export function defineClaims(program: Command): void {
  defineCommand(program, {
    usage: 'claim',
    summary: 'Take an issue or paths, so that nobody else does; again to renew',
    examples: [
      'squad-tower claim --issue 12',
      'squad-tower claim ui/cart shared/types.ts --minutes 30',
      'squad-tower claim',
    ],
  })
    .argument('[path...]', 'files or folders; with none and no issue, renew all of yours')
    .option('--issue <number>', 'the issue', wholeNumber)
    .option('--as <name>', HOLDER)
    .option('--minutes <number>', 'how long it lasts (default: 60)', minutes)
    .action(lazily(async () => (await import('../run/claims.js')).runClaim));
  defineCommand(program, {
    usage: 'release',
    summary: 'Give up claims',
    examples: ['squad-tower release', 'squad-tower release ui/cart', 'squad-tower release --issue 12 --as night-shift'],
  })
    .argument('[path...]', 'files or folders; with none and no issue, all of yours')
    .option('--issue <number>', 'the issue, with the paths that were claimed for it', wholeNumber)
    .option('--as <name>', HOLDER)
    .action(lazily(async () => (await import('../run/claims.js')).runRelease));
  defineCommand(program, {
    usage: 'claims',
    summary: 'List who holds which issues and paths',
    examples: ['squad-tower claims', 'squad-tower claims --json'],
  }).action(lazily(async () => (await import('../run/claims.js')).runClaims));
}
