import { buffer } from 'node:stream/consumers';
import { UsageError } from '../../base/errors.js';
import { assertSize, decodeText } from '../../base/files.js';
import { limits } from '../../base/limits.js';
import { askRoute, type Decision } from '../../queries/route.js';
import { wrap } from '../../text/columns.js';
import type { Screen } from '../../text/screen.js';
import { printable } from '../../text/terminal.js';
import type { CliContext } from '../context.js';

export async function runRoute(context: CliContext, { hint }: { hint?: string }): Promise<void> {
  const text = await readInput();
  const decision = await askRoute(context.cwd, { text, hint, onNote: (message) => context.note(message) });
  if (!decision) {
    throw new UsageError('no text to route; pipe it in, as in: echo "Fix the login form" | squad-tower route');
  }
  context.print(decision, render);
}

async function readInput(): Promise<string> {
  if (process.stdin.isTTY) return '';
  const bytes = await buffer(process.stdin);
  assertSize('standard input', bytes.length, limits.dataFileBytes);
  return decodeText('standard input', bytes);
}

function render({ team, member, reasons }: Decision, { colors, columns }: Screen): string {
  return [
    `Team: ${team === null ? 'none' : colors.bold(printable(team))}`,
    `Member: ${member === null ? 'nobody' : colors.bold(printable(member))}`,
    ...reasons.flatMap((reason) => wrap(printable(reason), columns, '  ')),
  ].join('\n');
}
