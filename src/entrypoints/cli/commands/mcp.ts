import type { Command } from 'commander';
import { defineCommand, lazily } from '../shared/define.js';
import { port } from '../shared/options.js';

export function defineMcp(program: Command): void {
  defineCommand(program, {
    usage: 'mcp',
    summary: 'Serve who, next, ask and other tools to coding agents over MCP',
    examples: ['squad-tower mcp', 'squad-tower -C ../shop mcp --http --port 3902'],
    json: false,
  })
    .option('--http', 'serve Streamable HTTP at /mcp, in place of standard input and output')
    .option('--port <number>', 'with --http, the port; 0 takes a free one (default: 3902)', port)
    .option(
      '--host <address>',
      'with --http, the address (default: 127.0.0.1); beyond loopback, set SQUAD_TOWER_MCP_TOKEN',
    )
    .action(lazily(async () => (await import('../run/mcp.js')).runMcp));
}
