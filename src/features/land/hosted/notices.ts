import { z } from 'zod';
import type { Effect } from '../../../platform/forge/effects.js';
import type { Forge } from '../../../platform/forge/forge.js';
import { hasLabel } from '../../../platform/forge/labels.js';
import type { Pull } from '../../../platform/forge/model.js';
import { sha256 } from '../../../util/digest.js';
import { bullets, paragraphs } from '../../../util/text/markdown.js';
import { HOUR_MS, since } from '../../../util/time.js';
import type { Notice } from '../../shared/advice.js';
import { ensureStandingComment, findStandingComment } from '../../shared/standing-comment.js';
import { LAND_LABEL } from './request.js';
import type { Attempt, Landing } from './types.js';

const TOPIC = 'landing';

/** Work that lands unasked gets a comment only when something has gone wrong. */
export function noticeOn(pull: Pull, markdown: string, opens = hasLabel(pull, LAND_LABEL)): Notice {
  return { item: pull, topic: TOPIC, markdown, opens };
}

export function waitNotice(pull: Pull, reasons: readonly string[]): Notice {
  const heading = '**This waits to land.**';
  return noticeOn(pull, reasons.length > 1 ? paragraphs(heading, bullets(reasons)) : `${heading} ${reasons.join()}`);
}

/** For a notice that depends on how a merge went. The function that it gives makes no call. */
export async function commentWriter(forge: Forge, pull: Pull): Promise<(notice: Notice) => Effect[]> {
  const standing = pull.commentCount === 0 ? undefined : await findStandingComment(forge, pull);
  return (notice) => ensureStandingComment(pull, [notice], standing);
}

/** All that GitHub says of a pull request and that can decide whether it lands. */
export async function groundsOf({ changes }: Forge, pull: Pull): Promise<string> {
  const { state, head, baseRef, draft, labels, body } = pull;
  const [checks, reviews] = await Promise.all([changes.otherChecks(head.sha), changes.reviews(pull)]);
  return sha256(JSON.stringify([state, head.sha, baseRef, draft, labels.toSorted(), body, checks, reviews]), 16);
}

/**
 * What cannot be derived again without another merge or CI run: that GitHub refused a pull request, or that the train
 * failed on it. It only ever keeps a pull request out of the line.
 */
const setbackFacts = z.object({ setback: z.enum(['refused', 'failed']), of: z.string(), at: z.string() });
type Setback = z.infer<typeof setbackFacts>['setback'];

async function subjectOf(setback: Setback, { pull, request }: Attempt, { forge, method }: Landing): Promise<string> {
  const tried = [pull.head.sha, request.at];
  if (setback === 'refused') {
    tried.push(method, await groundsOf(forge, pull), (await forge.changes.ownCheck(pull.head.sha))?.verdict ?? '');
  }
  return sha256(tried.join(' '), 16);
}

export async function setbackNotice(
  setback: Setback,
  attempt: Attempt,
  landing: Landing,
): Promise<(markdown: string) => Notice> {
  const facts = { setback, of: await subjectOf(setback, attempt, landing), at: landing.snapshot.now.toISOString() };
  return (markdown) => ({ ...noticeOn(attempt.pull, markdown, true), facts });
}

export async function notedSetback(forge: Forge, pull: Pull): Promise<z.infer<typeof setbackFacts> | undefined> {
  const standing = pull.commentCount === 0 ? undefined : await findStandingComment(forge, pull);
  return setbackFacts.safeParse(standing?.sections.find(({ topic }) => topic === TOPIC)?.facts).data;
}

/** `over`: it may be tried again. Not every cause of a refusal can be seen, so one is over after an hour. */
export async function readSetback(attempt: Attempt, landing: Landing): Promise<'stands' | 'over' | undefined> {
  const facts = await notedSetback(landing.forge, attempt.pull);
  if (!facts) return undefined;
  if (facts.setback === 'refused' && since(facts.at, landing.snapshot.now) > HOUR_MS) return 'over';
  return facts.of === (await subjectOf(facts.setback, attempt, landing)) ? 'stands' : 'over';
}
