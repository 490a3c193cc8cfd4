import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { port } from '../shared/options.js';

const ENVIRONMENT = `
Environment:
  GITHUB_API_URL     https://HOST/api/v3 for GitHub Enterprise Server
  GITHUB_SERVER_URL  or its web address; each follows from the other`;

export function defineSetup(program: Command): void {
  defineCommand(program, {
    usage: 'setup',
    summary: 'Register the GitHub App in your browser, and store its credentials for serve',
    examples: [
      'squad-tower setup --webhook-url https://tower.example.com',
      'squad-tower setup --webhook-url https://tower.example.com --org acme --name "Acme Tower"',
    ],
  })
    .requiredOption('--webhook-url <url>', 'the address at which GitHub will reach serve')
    .option('--org <login>', 'the organisation that owns the App, if not your own account')
    .option('--name <name>', "the App's name, which must be free on GitHub")
    .option('--out <file>', 'a new file for the credentials', 'squad-tower.env')
    .option('--port <number>', 'the port of the page on 127.0.0.1; 0 picks a free one', port, 0)
    .addHelpText('after', ENVIRONMENT)
    .action(lazily(async () => (await import('../run/setup.js')).runSetup));
}
