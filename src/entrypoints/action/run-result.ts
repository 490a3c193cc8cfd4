import { describeEffect, textOfEffect } from '../../engine/describe.js';
import type { Outcome } from '../../engine/execute.js';
import type { RunReport } from '../../engine/reconcile.js';
import type { RespondReport } from '../../engine/respond.js';
import { groupBy } from '../../util/collections.js';
import { paragraphs, plain, table } from '../../util/text/markdown.js';
import { count } from '../../util/text/words.js';
import type { StepResult } from './result.js';

const FORK_HINT =
  'GitHub gives a read-only token to a run that a pull request from a fork starts, so the verdicts are in the job summary. ' +
  'The next scheduled run posts them. To have them posted at once, install the App or use pull_request_target.';
const PERMISSIONS_HINT =
  'The token is read-only or lacks a permission, so what it could not post is in the job summary. Give the job write ' +
  'permission for checks, contents, issues and pull-requests. A run for a pull request from a fork cannot have it.';
const MORE_TO_DO = 'Work is left for the next run.';
const MOST_ROWS = 500;

function headlineOf({ repository, skipped, outcomes, failures }: RunReport): string {
  if (skipped) return `${repository} was left alone: ${skipped}.`;
  if (outcomes.length === 0) return failures.length > 0 ? 'Nothing was written.' : `${repository} is up to date.`;
  const tally = Array.from(
    groupBy(outcomes, ({ status }) => status),
    ([status, alike]) => `${count(alike.length, 'write')} ${status}`,
  );
  return `${repository}: ${tally.join(', ')}.`;
}

/** What did not reach GitHub can be read nowhere else. */
function unposted({ effect, status }: Outcome): string | false {
  const text = (status === 'planned' || status === 'refused') && textOfEffect(effect);
  return !!text && paragraphs(`### ${plain(describeEffect(effect))}`, text);
}

function detailsOf(outcomes: readonly Outcome[]): string {
  if (outcomes.length === 0) return '';
  const rows = outcomes.slice(0, MOST_ROWS).map(({ effect, status }) => [status, plain(describeEffect(effect))]);
  const checksFirst = outcomes.toSorted(
    (a, b) => Number(b.effect.kind === 'check') - Number(a.effect.kind === 'check'),
  );
  return paragraphs(
    table(['Status', 'Write'], rows),
    outcomes.length > MOST_ROWS && `The log has ${count(outcomes.length - MOST_ROWS, 'more write')}.`,
    ...checksFirst.map(unposted),
  );
}

export function runResult(report: RunReport, { fromFork }: { fromFork: boolean }): StepResult {
  const { outcomes, failures, hints, again } = report;
  const withStatus = (wanted: Outcome['status']): Outcome[] => outcomes.filter(({ status }) => status === wanted);
  const refused = withStatus('refused');
  const refusal = fromFork ? FORK_HINT : PERMISSIONS_HINT;
  return {
    headline: headlineOf(report),
    lines: outcomes.map(
      ({ effect, status, reason }) => `${status.padEnd(8)} ${describeEffect(effect)}${reason ? ` (${reason})` : ''}`,
    ),
    details: detailsOf(outcomes),
    failures,
    warnings: [
      // A merge is refused by the branch's rules, which its comment names.
      ...(refused.some(({ effect }) => fromFork || effect.kind !== 'merge') ? [refusal] : []),
      ...(again ? [MORE_TO_DO] : []),
      ...withStatus('deferred').flatMap(({ reason }) => reason ?? []),
    ],
    hints,
    outputs: {
      writes: withStatus('done').length,
      planned: withStatus('planned').length,
      refused: refused.length,
      again,
    },
  };
}

export function answerResult(report: RespondReport, event: { fromFork: boolean }): StepResult {
  const result = runResult(report, event);
  const { answerUrl = '' } = report;
  return {
    ...result,
    headline: answerUrl ? `The answer is posted. ${result.headline}` : result.headline,
    details: paragraphs(answerUrl && `[Read the answer](<${answerUrl}>)`, result.details),
    outputs: { ...result.outputs, 'answer-url': answerUrl },
  };
}
