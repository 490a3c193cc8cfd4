import { appendFile } from 'node:fs/promises';
import { error, info, notice, setFailed, setOutput, warning } from '@actions/core';
import { unique } from '../../util/collections.js';
import { bullets, fit, paragraphs, plain } from '../../util/text/markdown.js';
import { printable } from '../../util/text/terminal.js';
import { shorten } from '../../util/text/words.js';

/** GitHub drops a step's summary that is larger than 1 MiB. */
const SUMMARY_BYTES = 1_000_000;
const MOST_NOTES = 50;
const LONGEST_NOTE = 1000;

/** What a command has to tell. Only `details` is Markdown; the rest is plain text, still to be escaped. */
export interface StepResult {
  headline: string;
  lines: string[];
  details: string;
  failures: string[];
  warnings: string[];
  hints: string[];
  outputs: Record<string, string | number | boolean | string[]>;
}

/** The runner obeys `::` at the start of a line, and `##[` anywhere in it. */
export function inert(text: string): string {
  return printable(text)
    .replaceAll('##[', '##\\[')
    .replace(/^([\s\p{Cf}]*)::/u, '$1\\::');
}

function notes(title: string, items: readonly string[]): string | false {
  const shown = unique(items).map((item) => plain(shorten(item, LONGEST_NOTE)));
  return shown.length > 0 && paragraphs(`**${title}**`, bullets(shown, MOST_NOTES));
}

/** The details come last, because the end is what gets cut. */
export function summaryOf({ headline, failures, warnings, hints, details }: StepResult): string {
  const summary = paragraphs(
    '## Squad Tower',
    plain(headline),
    notes('Failures', failures),
    notes('Warnings', warnings),
    notes('Hints', hints),
    details,
  );
  return `${fit(summary, SUMMARY_BYTES)}\n`;
}

export function failedResult(reason: string): StepResult {
  return {
    headline: 'The run stopped.',
    lines: [],
    details: '',
    failures: [reason],
    warnings: [],
    hints: [],
    outputs: {},
  };
}

/** The only place that speaks to the runner about a run. */
export async function publish(result: StepResult, summaryFile: string | undefined): Promise<void> {
  for (const line of [...result.lines, result.headline]) info(inert(line));
  for (const hint of unique(result.hints)) notice(inert(hint));
  for (const text of unique(result.warnings)) warning(inert(text));
  const [first, ...others] = unique(result.failures);
  if (first !== undefined) setFailed(inert(first));
  for (const failure of others) error(inert(failure));
  for (const [name, value] of Object.entries(result.outputs)) setOutput(name, value);
  if (summaryFile) await appendFile(summaryFile, summaryOf(result));
}
