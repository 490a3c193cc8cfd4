// Libraries that split commands either take a backslash for an escape, which breaks Windows paths,
// or do not tell what was quoted, which is what separates an operator from text.
const PIECE = /"([^"]*)"|'([^']*)'|([ \t]+)|([^"' \t]+)|["']/g;

const SHELL_SYNTAX = /(?<newline>[\r\n])|(?<substitution>`|\$[({]|\$[A-Za-z_]\w*)|&&|\|\||>>|<<|[;&|<>()]/;

function shellSyntaxIn(unquoted: string): string | undefined {
  const found = SHELL_SYNTAX.exec(unquoted);
  if (!found) return undefined;
  if (found.groups?.['newline']) return 'has a newline: a task is one command, so put several in a script';
  const kind = found.groups?.['substitution'] ? 'substitution' : 'operator';
  return `has the shell ${kind} "${found[0]}", and no shell runs: use a script, or put it in quotes to pass it as text`;
}

/** Quotes group, and a backslash is an ordinary character. A fault continues a sentence such as "the command …". */
export function splitCommand(command: string): { argv: string[] } | { fault: string } {
  if (command.includes('\0')) return { fault: 'has a NUL character: remove it' };
  const argv: string[] = [];
  let argument: string | undefined;
  for (const [piece, doubleQuoted, singleQuoted, gap, unquoted] of command.trim().matchAll(PIECE)) {
    if (gap) {
      if (argument !== undefined) argv.push(argument);
      argument = undefined;
      continue;
    }
    const text = doubleQuoted ?? singleQuoted ?? unquoted;
    if (text === undefined) return { fault: `has a quote (${piece}) that is never closed: close it` };
    const fault = unquoted && shellSyntaxIn(unquoted);
    if (fault) return { fault };
    argument = (argument ?? '') + text;
  }
  if (argument !== undefined) argv.push(argument);
  return argv[0] ? { argv } : { fault: 'names no program' };
}

/** One argument is a whole command line. Several are joined so that a worker splits them into the same again. */
export function commandLineOf(words: readonly string[]): string {
  return words.length === 1 ? words.join('') : words.map(quoted).join(' ');
}

function quoted(word: string): string {
  const split = splitCommand(word);
  if ('argv' in split && split.argv[0] === word) return word;
  return word.includes('"') && !word.includes("'") ? `'${word}'` : `"${word.replaceAll('"', `"'"'"`)}"`;
}
