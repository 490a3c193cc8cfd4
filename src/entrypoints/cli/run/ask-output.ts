import type { Unsent } from '../../../cross-squad/ask/ask.js';
import type { Followed } from '../../../cross-squad/ask/follow.js';
import type { Plan } from '../../../cross-squad/ask/plan.js';
import { isOpen } from '../../../cross-squad/ask/sent.js';
import { wrap } from '../../../util/text/columns.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable, printableLines } from '../../../util/text/terminal.js';

type Result = Followed | Unsent;

function endingLine(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

/** A pipe gets the answer as it is. A terminal gets nothing that it would obey. */
export function writeAnswer(
  answer: string,
  output: { isTTY?: boolean; write(text: string): unknown } = process.stdout,
): void {
  output.write(output.isTTY ? endingLine(printableLines(answer)) : answer);
}

export function labelled(results: readonly Result[]): string {
  return results
    .map(({ squad, state, answer = '' }) => {
      const label = `## ${printable(squad)}${state === 'answered' ? '' : ` (${state})`}\n`;
      return answer ? `${label}\n${endingLine(answer)}` : label;
    })
    .join('\n');
}

/** What there is to know beside the answer's text. */
export function notesOn({ id, state, reason, branch, pullRequest }: Result): string[] {
  const isAnswered = state === 'answered';
  return [
    branch && `Branch: ${branch}`,
    pullRequest && `Pull request: ${pullRequest}`,
    isAnswered && reason,
    isAnswered && `To continue this exchange: --follow ${id}`,
  ].filter((line) => typeof line === 'string');
}

export function outcomeOf(result: Result, waited = false): string {
  const { id, via, state, reason, location } = result;
  if (!isOpen(result)) return reason ? `${state}: ${reason}` : state;
  const news = waited ? `${state}: No answer yet to ${id}` : `${state}, not answered yet: Sent ${id} by ${via}`;
  const why = reason ? ` ${reason.replace(/\.?$/, '.')}` : '';
  return `${news}${location ? ` (${location})` : ''}.${why} For the answer: squad-tower requests wait ${id}`;
}

export function renderPlan({ squad, via, reasons, transports, worker }: Plan, { colors, columns }: Screen): string {
  const indented = (line: string): string[] => wrap(printable(line), columns, '  ');
  return [
    `${printable(squad)} ${via ? `would be asked by ${colors.bold(via)}` : 'cannot be asked'}. Nothing was sent.`,
    ...reasons.flatMap(indented),
    'Transports:',
    ...transports.flatMap((fact) => indented(`${fact.via} is ${fact.open ? 'open' : 'closed'}: ${fact.reason}`)),
    ...(worker ? [`Worker: ${printable(worker.holder)}, last seen ${worker.seenAt}`] : []),
  ].join('\n');
}
