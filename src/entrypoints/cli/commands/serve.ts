import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';

const ENVIRONMENT = `
Environment:
  APP_ID                   the App's id (required)
  PRIVATE_KEY_PATH         its .pem file, or PRIVATE_KEY with the text (required)
  WEBHOOK_SECRET           its webhook secret (required)
  HOST, PORT               where to listen (127.0.0.1, 3000)
  GITHUB_API_URL           https://HOST/api/v3 for GitHub Enterprise Server
  DATABASE_URL             PostgreSQL, for a queue that outlives a restart
  SQUAD_TOWER_CACHE        the folder for git mirrors
  SQUAD_TOWER_INTERVAL     seconds between rounds of all repositories (900)
  SQUAD_TOWER_CONCURRENCY  repositories reconciled at once (4)
  LOG_LEVEL                debug, info, warn, error or silent (info)`;

export function defineServe(program: Command): void {
  defineCommand(program, {
    usage: 'serve',
    summary: 'Run the GitHub App: receive webhooks and keep every installed repository up to date',
    examples: ['squad-tower serve'],
    json: false,
  })
    .addHelpText('after', ENVIRONMENT)
    .action(lazily(async () => (await import('../run/serve.js')).runServe));
}
