import type { NextIssue, NextResult } from '../../../features/backlog/next.js';
import { groupBy } from '../../../util/collections.js';
import { askNext } from '../../../engine/queries/next.js';
import type { Screen } from '../../../util/text/screen.js';
import { printable, printableLines } from '../../../util/text/terminal.js';
import { count, listOf } from '../../../util/text/words.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';

function renderIssue({ number, title, unblocks, branch, resume }: NextIssue, { colors }: Screen): string {
  const lead = `  #${number}  `;
  const details = resume
    ? [
        `resume ${resume.branch} at ${resume.sha.slice(0, 7)}: ${resume.subject}`,
        `files touched: ${listOf(resume.files, 5) || 'none'}`,
      ]
    : [`branch ${branch}`];
  return [
    `${lead}${printable(title)}${unblocks > 0 ? colors.green(`  (unblocks ${unblocks})`) : ''}`,
    ...details.map((line) => ' '.repeat(lead.length) + colors.dim(printable(line))),
  ].join('\n');
}

function renderNext({ repository, team, issues, reason }: NextResult, screen: Screen): string {
  if (reason !== null) {
    return `Nothing is ready ${team === null ? 'in' : 'for'} ${printable(team ?? repository)}.\n${printableLines(reason)}`;
  }
  return [...groupBy(issues, (issue) => issue.team)]
    .sort(([a], [b]) => Number(a === null) - Number(b === null))
    .map(([name, ready]) => {
      const heading = screen.colors.bold(`${printable(name ?? 'No team')}: ${count(ready.length, 'issue')} ready`);
      return [heading, ...ready.map((issue) => renderIssue(issue, screen))].join('\n');
    })
    .join('\n\n');
}

export async function runNext(context: CliContext, options: { team?: string; repo?: string }): Promise<void> {
  context.print(await askNext(homeOf(context), options), renderNext);
}
