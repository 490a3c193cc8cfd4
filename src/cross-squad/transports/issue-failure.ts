import { z } from 'zod';
import { commentsOn, isProvablyUs } from '../../features/requests/authorise.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Issue } from '../../platform/forge/model.js';
import { GITHUB_TEXT_BYTES, paragraphs } from '../../util/text/markdown.js';
import { readMarker, writeMarker } from '../../util/text/marker.js';
import { quote } from '../../util/text/quote.js';
import { shorten } from '../../util/text/words.js';

const failureMarker = z.object({ round: z.number(), reason: z.string(), branch: z.string().optional() });

/** How often it was reopened. Each reopening asks anew. */
export async function roundOf(forge: Forge, issue: Issue): Promise<number> {
  return (await forge.issues.events(issue)).filter(({ kind }) => kind === 'reopened').length;
}

/** Not an answer, so that it is neither relayed nor piped on as one. */
export function composeFailure(text: string, round: number, branch?: string): string {
  const head = paragraphs(
    writeMarker('failure', { round, branch, reason: shorten(text.split('\n', 1).join(''), 300) }),
    "**The squad's agent gave no answer.** Answer by hand, or close and reopen this issue to have it try again.",
  );
  return paragraphs(head, quote(text, GITHUB_TEXT_BYTES - Buffer.byteLength(head) - 2));
}

/** Why a worker gave up on this round, if one did. */
export async function readFailure(
  forge: Forge,
  issue: Issue,
  round: number,
): Promise<{ reason: string; branch?: string } | undefined> {
  for (const { body, author } of await commentsOn(forge, issue)) {
    const failure = readMarker(body, 'failure', failureMarker);
    if (failure?.round !== round) continue;
    if (isProvablyUs(forge, author) || (await forge.people.canWrite(author.login))) return failure;
  }
  return undefined;
}
