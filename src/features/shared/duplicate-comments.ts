import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Actor, Comment } from '../../platform/forge/model.js';
import { leadingMarker } from '../../util/text/marker.js';
import { sameName } from '../../util/text/words.js';

type Deletion = Extract<Effect, { kind: 'delete-comment' }>;

interface Text {
  author: Actor;
  body: string;
}

/** What a comment is, if an item has room for only one such: the standing comment, a reply, a relay, a call to an agent. */
function roleOf({ body }: Comment): string | undefined {
  const marker = leadingMarker(body);
  if (marker?.kind === 'notice') return marker.kind;
  return ['reply', 'relay', 'wake'].includes(marker?.kind ?? '') ? JSON.stringify(marker) : undefined;
}

/**
 * Whether we wrote both. Where we do not know our own name any bot passes for us, and under a person's token a text
 * may be that person's own, so these must be the same author's, and a person's must be the same text.
 */
export async function isOurRepeat(forge: Forge, original: Text, later: Text): Promise<boolean> {
  if (!(await forge.people.speaksForUs(original.author)) || !(await forge.people.speaksForUs(later.author)))
    return false;
  if (forge.people.appLogin !== undefined && later.author.isBot) return true;
  return sameName(original.author.login, later.author.login) && (later.author.isBot || later.body === original.body);
}

/**
 * GitHub has no idempotent create, and a listing can lag behind our own write, so a comment can be made twice.
 * The oldest stays. So does an edited one, since we edit only the oldest and the words may be someone else's.
 */
export async function deleteDuplicateComments(
  forge: Forge,
  number: number,
  comments: readonly Comment[],
): Promise<Deletion[]> {
  const seen = new Map<string, Comment[]>();
  const deletions: Deletion[] = [];
  for (const comment of comments.toSorted((a, b) => a.id - b.id)) {
    const role = roleOf(comment);
    if (role === undefined) continue;
    const earlier = seen.get(role) ?? [];
    // A comment that moves between two pages is listed twice, and is no duplicate of itself.
    if (earlier.some(({ id }) => id === comment.id)) continue;
    seen.set(role, [...earlier, comment]);
    if (comment.createdAt !== comment.updatedAt) continue;
    for (const original of earlier) {
      if (!(await isOurRepeat(forge, original, comment))) continue;
      deletions.push({ kind: 'delete-comment', number, commentId: comment.id });
      break;
    }
  }
  return deletions;
}
