import { once } from 'node:events';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import pc from 'picocolors';
import type { Environment } from '../../../util/environment.js';
import { UsageError } from '../../../util/errors.js';
import type { Problem } from '../../../util/problem.js';
import { describeProblem } from '../../../util/problem.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable } from '../../../util/text/terminal.js';
import { jsonChunks } from './json.js';

/** What a command gets from the process that runs it. */
export interface CliContext {
  /** The current folder, after `-C`. Resolve the user's paths against it. */
  cwd: string;
  env: Environment;
  json: boolean;
  screen: Screen;
  /** Prints the result: as JSON under `--json`, else as `render` words it. */
  print<T>(result: T, render: (result: T, screen: Screen) => string): void;
  /** Prints JSON that may be too long to hold, as fast as the reader takes it. */
  printLong(result: unknown): Promise<void>;
  /** One line on standard error. */
  note(this: void, message: string): void;
  /** A line on standard error for each. */
  warn(problems: readonly Problem[]): void;
  /** Sets the exit code to 1, for findings or work that partly failed. */
  fail(): void;
}

export function contextOf(command: Command): CliContext {
  const { C: folders = [], json = false } = command.optsWithGlobals<{ C?: string[]; json?: boolean }>();
  return contextIn(resolve(...folders), json);
}

export function contextIn(cwd: string, json = false): CliContext {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`-C: ${cwd} is not a folder`);
  const { env, stdout, stderr } = process;
  const screen = {
    colors: pc.createColors(Boolean(stdout.isTTY) && stdout.hasColors() && !env['NO_COLOR']),
    columns: stdout.columns || Number(env['COLUMNS']) || 120,
  };
  const note = (message: string): void => void stderr.write(`${printable(message)}\n`);
  return {
    cwd,
    env,
    json,
    screen,
    print(result, render) {
      for (const chunk of json ? jsonChunks(result) : [render(result, screen)]) stdout.write(chunk);
      stdout.write('\n');
    },
    async printLong(result) {
      for (const chunk of jsonChunks(result)) if (!stdout.write(chunk)) await once(stdout, 'drain');
      stdout.write('\n');
    },
    note,
    warn(problems) {
      for (const problem of problems) note(`warning: ${describeProblem(problem)}`);
    },
    fail: () => {
      process.exitCode = 1;
    },
  };
}
