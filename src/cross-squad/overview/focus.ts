import { withoutMarks } from '../../platform/squad/decisions-headings.js';
import { frontMatterOf } from '../../util/text/front-matter.js';
import { shorten } from '../../util/text/words.js';

export interface Focus {
  text: string;
  /** The day that the file gives. */
  updatedOn: string | null;
}

const LONGEST_FOCUS = 400;

/** From `identity/now.md`: its `focus_area`, or else its first paragraph. */
export function focusIn(markdown: string): Focus | null {
  const { field, body } = frontMatterOf(markdown);
  const paragraph = body
    .slice(0, 20_000)
    .replace(/<!--.*?(?:-->|$)/gs, '')
    .replace(/^#{1,6}\s.*$/gm, '')
    .split(/\n\s*\n/)
    .find((each) => /\p{L}/u.test(each));
  const text = field('focus_area') ?? paragraph?.trim().split('\n').map(withoutMarks).join(' ');
  const updatedOn = /^\d{4}-\d\d-\d\d/.exec(field('updated_at') ?? '')?.[0] ?? null;
  return text ? { text: shorten(text, LONGEST_FOCUS), updatedOn } : null;
}
