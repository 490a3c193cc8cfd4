import { type Answer, answerEffects, answerFrom, findAnswer, readRequestIssue } from '../features/requests/respond.js';
import type { Work } from '../platform/squad/request-format.js';
import { UsageError } from '../util/errors.js';
import { createExecutor, type Execution } from './execute.js';
import { sourcesOf, withRepository } from './open-forge.js';
import { type ReconcileOptions, type RunReport, reconcile } from './reconcile.js';

export interface RespondOptions extends ReconcileOptions {
  issue: number;
  /** Markdown. */
  response: string;
  close: boolean;
  /** Where the edits of a task are. */
  work?: Work;
}

export interface RespondReport extends RunReport {
  /** The answer's comment, once it exists. */
  answerUrl?: string;
}

function post(options: RespondOptions, answer: Answer): Promise<RespondReport> {
  return withRepository(options, async (open) => {
    const repository = open.repository.fullName;
    if (open.repository.archived) throw new UsageError(`${repository} is archived: nothing can be posted there`);
    const issue = await readRequestIssue(open.forge, options.issue);
    let posted = await findAnswer(open.forge, issue, answer);
    const effects = answerEffects(issue, answer, { posted: posted !== undefined, close: options.close });
    const execution: Execution = options.dryRun
      ? { outcomes: effects.map((effect) => ({ effect, status: 'planned' })) }
      : await createExecutor(sourcesOf(open, options), options)(effects);
    if (!posted && execution.outcomes[0]?.status === 'done' && !execution.retryAt) {
      posted = await findAnswer(open.forge.fresh(), issue, answer);
    }
    const missed = execution.outcomes.find(({ status }) => status !== 'done' && status !== 'planned');
    const undone = missed?.effect.kind === 'comment' ? 'the answer was not posted' : 'the request was not closed';
    return {
      repository,
      ...execution,
      failures: missed ? [`#${issue.number}: ${undone}: ${missed.reason}`] : [],
      hints: missed?.status === 'refused' ? ['Answering a request takes a token with `issues: write`.'] : [],
      again: missed?.status === 'deferred',
      answerUrl: posted?.url,
    };
  });
}

/** Posts an answer once and closes the request if asked. A reconcile then relays it and updates the standing comment. */
export async function respond(options: RespondOptions): Promise<RespondReport> {
  const posting = await post(options, { ...answerFrom(options.response), work: options.work });
  if (posting.failures.length > 0) return posting;
  const report = await reconcile(options);
  return { ...report, outcomes: [...posting.outcomes, ...report.outcomes], answerUrl: posting.answerUrl };
}
