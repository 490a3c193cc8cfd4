import { type Diagnostic, PositionEncoding, Workspace } from '@astral-sh/ruff-wasm-nodejs';
import type { CheckerError } from '../checker.js';

function linter(...select: string[]): (text: string) => Diagnostic[] {
  // Ruff is not told the file's name, so it cannot know that a package has `__path__`.
  const settings = { 'target-version': 'py314', builtins: ['__path__'], lint: { select } };
  const workspace = new Workspace(settings, PositionEncoding.Utf16);
  return (text) => workspace.check(text) as Diagnostic[];
}

/** A dictionary key given twice, a name defined twice, and an undefined name. */
const faultsIn = linter('F601', 'F811', 'F821');
/** A name that is undefined, or that only a star import could define. */
const unboundIn = linter('F405', 'F821');

export function lint(path: string, text: string): CheckerError[] {
  return faultsIn(text).map(({ code, message, start_location: { row: line } }) => {
    if (!code?.startsWith('F')) return { path, line, message: `Not valid Python: ${message}`, key: 'syntax' };
    const key = `${code} ${/`.*?`/.exec(message)?.[0]}`;
    return { path, line, message: message.replace(/: `[^`]*` redefined here$/, ''), key };
  });
}

/** Which of `names` a module leaves undefined. Ruff knows every way to bind a name, so it is shown a use of each. */
export function unbound(text: string, names: readonly string[]): Set<string> {
  const before = text.split('\n').length;
  const faults = unboundIn(`${text}\n${names.join('\n')}\n`).filter(({ code }) => code?.startsWith('F'));
  return new Set(faults.flatMap(({ start_location: { row } }) => names[row - before - 1] ?? []));
}
