import { z } from 'zod';
import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Comment, Item } from '../../platform/forge/model.js';
import { fit, GITHUB_TEXT_BYTES } from '../../util/text/markdown.js';
import { readMarker, writeMarker } from '../../util/text/marker.js';
import type { Notice } from './advice.js';

const RULE = '\n\n---\n';
/** Enough to say that the text was left out. */
const LEAST_ROOM = 100;

const topicMarker = z.object({ topic: z.string(), facts: z.record(z.string(), z.unknown()).optional() });

export interface Section extends z.infer<typeof topicMarker> {
  markdown: string;
}

/** Our one comment on an issue or pull request: a marked section for each topic. */
export interface StandingComment {
  comment: Comment;
  sections: Section[];
}

export function parseSections(body: string): Section[] {
  if (!readMarker(body, 'notice', topicMarker)) return [];
  return body
    .replaceAll('\r\n', '\n')
    .split(/\n\n---\n(?=<!-- squad-tower:v1 notice )/)
    .flatMap((part) => {
      const marker = readMarker(part, 'notice', topicMarker);
      return marker ? { ...marker, markdown: part.replace(/^.*/, '').trim() } : [];
    });
}

/** Text that would be read back differently would be rewritten by every run. */
function asStored(markdown: string): string {
  return markdown.replace(/\r\n?/g, '\n').trim().replaceAll('\n<!-- squad-tower:', '\n&lt;!-- squad-tower:');
}

export function renderSections(sections: readonly Section[]): string {
  // Markers are never cut: without its marker a comment would not be found again.
  const parts = sections.map(({ topic, facts, markdown }) => ({
    marker: `${writeMarker('notice', { topic, facts })}\n`,
    markdown: asStored(markdown),
  }));
  const taken = Buffer.byteLength(parts.map(({ marker }) => marker).join(RULE));
  const room = Math.max(LEAST_ROOM, Math.floor((GITHUB_TEXT_BYTES - taken) / parts.length));
  return parts.map(({ marker, markdown }) => marker + fit(markdown, room).trim()).join(RULE);
}

/** The oldest, since a later one can only be a duplicate of it. */
export async function findStandingComment(forge: Forge, item: Item): Promise<StandingComment | undefined> {
  for (const comment of await forge.issues.comments(item)) {
    const sections = parseSections(comment.body);
    if (sections.length > 0 && (await forge.people.speaksForUs(comment.author))) return { comment, sections };
  }
  return undefined;
}

/** The write, if any, that makes the item's standing comment say what the notices say. */
export function ensureStandingComment(
  item: Item,
  notices: readonly Notice[],
  standing: StandingComment | undefined,
): Effect[] {
  const sections = new Map(standing?.sections.map((section) => [section.topic, section]));
  for (const notice of notices) {
    if (notice.opens || sections.has(notice.topic)) sections.set(notice.topic, notice);
  }
  if (sections.size === 0) return [];
  const body = renderSections([...sections.values()]);
  if (!standing) return [{ kind: 'comment', number: item.number, body }];
  if (body === renderSections(standing.sections)) return [];
  return [{ kind: 'edit-comment', number: item.number, commentId: standing.comment.id, body }];
}
