import { type Command, InvalidArgumentError } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { port, wholeNumber, withAgentOptions } from '../shared/options.js';

function webAddress(text: string): string {
  if (/^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text)) return new URL(text).href.replace(/\/+$/, '');
  throw new InvalidArgumentError('Give an address such as https://infra.example.com, without a user or a query.');
}

function zeroOrMore(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, or 0.');
}

export function defineHost(program: Command): void {
  const host = defineCommand(program, {
    usage: 'host',
    summary: 'Serve this squad over A2A, so that other squads can ask it',
    examples: ['squad-tower host', 'squad-tower host --port 8080 --public-url https://infra.example.com'],
    json: false,
  })
    .option('--host <address>', 'where to listen; any but loopback needs SQUAD_TOWER_HOST_TOKENS', '127.0.0.1')
    .option('--port <number>', 'the port; 0 picks a free one', port, 4100)
    .option('--public-url <url>', 'the address that callers use, behind a proxy; needs tokens', webAddress)
    .option('--concurrency <number>', 'how many agents run at once', wholeNumber, 2)
    .option('--queue <number>', 'how many more tasks may wait', zeroOrMore, 20)
    .option('--keep <number>', 'how many ended tasks stay readable', wholeNumber, 500)
    .option('--agent-is-read-only', 'SQUAD_TOWER_AGENT changes nothing, so an interrupted task may run again');
  withAgentOptions(host).action(lazily(async () => (await import('../run/host.js')).runHost));
}
