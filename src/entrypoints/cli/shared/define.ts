import type { Command } from 'commander';
import { printable } from '../../../util/text/terminal.js';
import { likelyMeant, listOf } from '../../../util/text/words.js';
import type { CliContext } from './context.js';

interface Description {
  /** The name, then its arguments in commander's notation: `scan [target]`. */
  usage: string;
  summary: string;
  /** Whole command lines. */
  examples: readonly [string, ...string[]];
  /** False for a command that prints no result, and so takes no `--json`. */
  json?: boolean;
  isDefault?: boolean;
}

const examplesByCommand = new WeakMap<Command, readonly string[]>();

export function examplesOf(command: Command): readonly string[] {
  return examplesByCommand.get(command) ?? [];
}

/** Ends with a usage error, worded as commander words its own. */
export function refuseCommand(parent: Command, word: string, advice?: string): never {
  const names = parent.commands.map((command) => command.name());
  // "wiat" is as far from "list" as from "wait", and a typo is seldom in the first letter.
  const sameInitial = names.filter((name) => name[0] === word[0]);
  const meant = likelyMeant(word, sameInitial) ?? likelyMeant(word, names);
  const suggestion = meant && meant !== word ? `\n(Did you mean ${meant}?)` : '';
  const choices = advice ?? `choose ${listOf(names, Infinity, 'or')}`;
  return parent.error(`error: unknown command '${printable(word)}'; ${choices}${suggestion}`);
}

/** Commander hands a misspelt command to the default one, which would complain of its arguments or flags instead. */
function catchMisspellings(parent: Command, fallback: Command): void {
  parent.hook('preSubcommand', (_, chosen) => {
    const [word] = parent.args;
    if (chosen === fallback && word && word !== fallback.name() && !word.startsWith('-')) refuseCommand(parent, word);
  });
  fallback.allowExcessArguments().hook('preAction', ({ args: [word] }) => {
    if (word !== undefined) refuseCommand(parent, word);
  });
}

export function defineCommand(parent: Command, { usage, summary, examples, json, isDefault }: Description): Command {
  const command = parent.command(usage, { isDefault }).description(summary);
  if (json !== false) command.option('--json', 'print the result as JSON');
  if (isDefault) catchMisspellings(parent, command);
  examplesByCommand.set(command, examples);
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

/**
 * An action whose code is imported only when it runs, so that `--help` and other commands do not pay for it.
 * The handler gets the context, then commander's arguments and options.
 */
export function lazily<Arguments extends unknown[]>(
  load: () => Promise<(context: CliContext, ...rest: Arguments) => Promise<void>>,
): (this: Command, ...rest: Arguments) => Promise<void> {
  return async function (...rest) {
    const context = (await import('./context.js')).contextOf(this);
    await (await load())(context, ...rest);
  };
}
