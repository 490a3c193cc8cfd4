import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { repeated, seconds, wholeNumber } from '../shared/options.js';

export function defineScan(program: Command): void {
  defineCommand(program, {
    usage: 'scan',
    summary: 'Find work that is out of lane, forecast conflicts, and queue what is ready to land',
    examples: [
      'squad-tower scan',
      'squad-tower scan ../shop --branches "squad/*" --check',
      'squad-tower scan --team ui-team --lines',
      'squad-tower scan --deep',
      'squad-tower scan --verify "npm ci && npm test"',
      'squad-tower scan --repo acme/shop --html tower.html',
    ],
  })
    .argument('[target]', 'a clone, a bare repository, a bundle or a git URL (default: the current folder)')
    .option('--repo <owner/name>', 'scan the open pull requests of a repository on GitHub')
    .option('--base <ref>', 'the branch that changes land on (default: the default branch)')
    .option('--branches <glob>', 'only these branches; may be repeated, and "!glob" leaves some out', repeated)
    .option('--team <name>', "only this team's changes, and those that they meet")
    .option('--all', 'show dormant branches too, as --json and --check do')
    .option('--active', 'leave dormant branches out of --json and --check too')
    .option('--lines', "also print each conflict's lines, as both sides have them")
    .option('--deep', 'also find changes that merge cleanly and break together; runs none of their code')
    .option('--verify <command>', "as --deep, and run this command on the merged files; it runs the changes' code")
    .option('--verify-timeout <seconds>', 'stop each run of that command after this long (default: 1800)', seconds)
    .option(
      '--verify-fork <number>',
      'let --verify run the code of this pull request from a fork; may be repeated',
      (text, earlier: number[] | undefined) => [...(earlier ?? []), wholeNumber(text)],
    )
    .option('--check', 'exit with 1 on a path out of lane, a conflict, a breakage, or a checker that failed')
    .option('--html <file>', 'also write the result as one self-contained page')
    .action(lazily(async () => (await import('../run/scan.js')).runScan));
}
