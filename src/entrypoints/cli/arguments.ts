import type { Command } from 'commander';

/** What commander would take for one of the program's own flags, wherever on the line it stands. */
const LIKE_OUR_FLAG = /^-[CV]|^--version$/;

function flagsWithValues(command: Command): string[] {
  const own = command.options.flatMap(({ required, long }) => (required && long ? [long] : []));
  return [...own, ...command.commands.flatMap(flagsWithValues)];
}

/** The command line, respelled where commander would misread it. */
export function respelled(program: Command, args: readonly string[]): string[] {
  // Commander's `help` reads one word only.
  if (args[0] === 'help' && args.length > 2 && !args.some((word) => word.startsWith('-'))) {
    return [...args.slice(1), '--help'];
  }
  const takesValue = new Set(flagsWithValues(program));
  const words: string[] = [];
  for (const word of args) {
    const isValue = takesValue.has(words.at(-1) ?? '') && !words.includes('--');
    words.push(isValue && LIKE_OUR_FLAG.test(word) ? `${words.pop()}=${word}` : word);
  }
  return words;
}
