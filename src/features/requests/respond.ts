import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Comment, Issue } from '../../platform/forge/model.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { answerDigest, composeAnswer, REQUEST_LABEL, type Work } from '../../platform/squad/request-format.js';
import { sha256 } from '../../util/digest.js';
import { UsageError } from '../../util/errors.js';
import { limits, MEGABYTE } from '../../util/limits.js';

export interface Answer {
  markdown: string;
  digest: string;
  work?: Work;
}

/** The same answer, however its file was saved, has the same digest. */
export function answerFrom(response: string): Answer {
  if (Buffer.byteLength(response) > limits.dataFileBytes) {
    throw new UsageError(`the answer is past the limit of ${limits.dataFileBytes / MEGABYTE} MB: shorten it`);
  }
  const markdown = response
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*\n/, '')
    .trimEnd();
  if (!markdown) throw new UsageError('the answer is empty: give the text to post');
  return { markdown, digest: sha256(markdown, 20) };
}

export async function readRequestIssue(forge: Forge, number: number): Promise<Issue> {
  const name = `${fullName(forge.name)}#${number}`;
  const issue = await forge.issues.get(number);
  if (!issue) throw new UsageError(`${name} was not found: check the number`);
  if (issue.isPull) throw new UsageError(`${name} is a pull request: give the number of a request's issue`);
  if (hasLabel(issue, REQUEST_LABEL)) return issue;
  throw new UsageError(`${name} is not a request: check the number, or label it ${REQUEST_LABEL}`);
}

export async function findAnswer(forge: Forge, issue: Issue, { digest }: Answer): Promise<Comment | undefined> {
  for (const comment of await forge.issues.comments(issue)) {
    if (answerDigest(comment) !== digest) continue;
    if (await forge.people.mayCarryOurMarker(comment.author)) return comment;
  }
  return undefined;
}

/** The comment goes first, so that a request is never closed without its answer. */
export function answerEffects(issue: Issue, answer: Answer, state: { posted: boolean; close: boolean }): Effect[] {
  const { number } = issue;
  const effects: Effect[] = [];
  if (!state.posted)
    effects.push({ kind: 'comment', number, body: composeAnswer(answer.markdown, answer.digest, answer.work) });
  if (state.close && issue.state === 'open') effects.push({ kind: 'close-issue', number, reason: 'completed' });
  return effects;
}
