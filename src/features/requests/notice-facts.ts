import { z } from 'zod';
import type { Forge } from '../../platform/forge/forge.js';
import type { Issue } from '../../platform/forge/model.js';
import { sha256 } from '../../util/digest.js';
import { findStandingComment } from '../shared/standing-comment.js';

export const REQUEST_TOPIC = 'request';

/** Stored in the standing comment. They can narrow an approval, and never stand in for one. */
const requestFacts = z.object({
  /** The digest of an outsider's text when the comment was written. */
  seen: z.string().optional(),
  /** The approval that was judged last. */
  approval: z.string().optional(),
  /** The digest of the text that it covers. Absent when that could not be told. */
  approved: z.string().optional(),
  /** The labels that routing added. */
  added: z.array(z.string()).optional(),
  /** The labels that we took off again, so that their removal is not taken for a person's. */
  withdrawn: z.array(z.string()).optional(),
});

export type RequestFacts = z.infer<typeof requestFacts>;

export interface Remembered extends RequestFacts {
  writtenAt?: string;
}

export function digestOf({ title, body }: Pick<Issue, 'title' | 'body'>): string {
  return sha256(JSON.stringify([title, body]));
}

export async function readRemembered(forge: Forge, issue: Issue): Promise<Remembered> {
  const standing = issue.commentCount === 0 ? undefined : await findStandingComment(forge, issue);
  const section = standing?.sections.find(({ topic }) => topic === REQUEST_TOPIC);
  return { ...requestFacts.safeParse(section?.facts).data, writtenAt: standing?.comment.updatedAt };
}
