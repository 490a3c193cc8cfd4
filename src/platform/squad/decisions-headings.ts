export interface Heading {
  depth: number;
  text: string;
  /** Offsets of its line's start and end. */
  start: number;
  end: number;
}

/** A log can be megabytes long, far too much for a Markdown parser, and only these lines give it structure. */
const MARKS = /^ {0,3}(?:(#{1,6})[ \t]+(.*)|(`{3,}(?![^`\n]*`)|~{3,}).*|<!--)/gm;
const LONGEST_HEADING = 500;

/** Up to `most` headings that are outside code fences and comments. */
export function headingsOf(markdown: string, most: number): Heading[] {
  const headings: Heading[] = [];
  const marks = new RegExp(MARKS);
  const neverClosed = new Set<string>();
  for (let mark = marks.exec(markdown); mark && headings.length < most; mark = marks.exec(markdown)) {
    const [, hashes, text = '', fence] = mark;
    if (hashes) {
      headings.push({ depth: hashes.length, text: withoutMarks(text), start: mark.index, end: marks.lastIndex });
      continue;
    }
    const opener = fence?.slice(0, 20) ?? '<!--';
    if (neverClosed.has(opener)) continue;
    const closer = fence ? new RegExp(`^ {0,3}${opener}+[ \\t]*$`, 'gm') : /-->/g;
    closer.lastIndex = marks.lastIndex;
    // Many agents append to one log. One's unclosed fence must not hide what the others wrote after it.
    if (closer.test(markdown)) marks.lastIndex = closer.lastIndex;
    else neverClosed.add(opener);
  }
  return headings;
}

/** One line without its bold, code and link marks. */
export function withoutMarks(line: string): string {
  return line
    .slice(0, LONGEST_HEADING)
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/\*\*|`|\s#+\s*$/g, '')
    .trim();
}
