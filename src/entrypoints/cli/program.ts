import { Command } from 'commander';
import { version } from '../../util/version.js';
import { defineAsk } from './commands/ask.js';
import { defineBoard } from './commands/board.js';
import { defineBridge } from './commands/bridge.js';
import { defineClaims } from './commands/claims.js';
import { defineDoctor } from './commands/doctor.js';
import { defineHook } from './commands/hook.js';
import { defineHost } from './commands/host.js';
import { defineInit } from './commands/init.js';
import { defineLand } from './commands/land.js';
import { defineMcp } from './commands/mcp.js';
import { defineNext } from './commands/next.js';
import { defineRead } from './commands/read.js';
import { defineReconcile } from './commands/reconcile.js';
import { defineRequests } from './commands/requests.js';
import { defineRoute } from './commands/route.js';
import { defineScan } from './commands/scan.js';
import { defineSearch } from './commands/search.js';
import { defineServe } from './commands/serve.js';
import { defineSetup } from './commands/setup.js';
import { defineSignal } from './commands/signal.js';
import { defineSkills } from './commands/skills.js';
import { defineSquads } from './commands/squads.js';
import { defineSubsquads } from './commands/subsquads.js';
import { defineSweep } from './commands/sweep.js';
import { defineTasks } from './commands/tasks.js';
import { defineUpdate } from './commands/update.js';
import { defineValidate } from './commands/validate.js';
import { defineWatch } from './commands/watch.js';
import { defineWho } from './commands/who.js';
import { repeated } from './shared/options.js';

/** By task, in the order that help lists them. */
const GROUPS = {
  'Get started:': [defineScan, defineInit, defineValidate, defineDoctor],
  'Plan and follow work:': [defineBoard, defineNext, defineClaims, defineWho, defineRoute, defineSubsquads, defineHook],
  'Keep a repository in order:': [defineLand, defineReconcile, defineUpdate, defineSweep],
  'Work with other squads:': [
    defineSquads,
    defineSearch,
    defineRead,
    defineAsk,
    defineRequests,
    defineSkills,
    defineSignal,
    defineTasks,
    defineWatch,
  ],
  'Run a service:': [defineSetup, defineServe, defineMcp, defineHost, defineBridge],
};

const EXAMPLES = `
Examples:
  squad-tower scan
  squad-tower -C ../shop init
  squad-tower help ask`;

function helpWidth({ columns }: NodeJS.WriteStream): number {
  return columns || Number(process.env['COLUMNS']) || 80;
}

export function createProgram(): Command {
  const program = new Command('squad-tower')
    .description('Air traffic control for teams of coding agents.')
    .version(version)
    .option('-C <dir>', 'run as if started in this folder', repeated)
    .configureHelp({ showGlobalOptions: true, minWidthToWrap: 10, subcommandTerm: (command) => command.name() })
    .configureOutput({
      getOutHelpWidth: () => helpWidth(process.stdout),
      getErrHelpWidth: () => helpWidth(process.stderr),
    })
    .addHelpText('after', EXAMPLES)
    .exitOverride();
  for (const [heading, definitions] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const define of definitions) define(program);
  }
  return program.commandsGroup('Help:').helpCommand('help [command]', "Show a command's flags and examples");
}
