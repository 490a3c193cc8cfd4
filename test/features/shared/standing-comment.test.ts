import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSections, renderSections } from '../../../src/features/shared/standing-comment.js';
import { GITHUB_TEXT_BYTES } from '../../../src/util/text/markdown.js';
import { writeMarker } from '../../../src/util/text/marker.js';

const SEEDED = { seed: 9, numRuns: 200 };
const MARKER = writeMarker('notice', { topic: 'quoted' });
const AWKWARD = ['\n', '\r\n', '\r', '\u2028', ' ', '---', '} -->', '<!--', '"', '\\', '@a', '#1', MARKER];

const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom(...AWKWARD, `\n\n---\n${MARKER}\n`));
const text = fc.array(piece).map((pieces) => pieces.join(''));
const long = fc.tuple(text, fc.constantFrom('é', 'a line\n')).map(([start, unit]) => start + unit.repeat(31_000));
const facts = fc.option(fc.dictionary(text, fc.oneof(text, fc.integer(), fc.array(text)), { maxKeys: 3 }), {
  nil: undefined,
});

function sectionsOf(markdown: fc.Arbitrary<string>) {
  return fc.array(fc.record({ topic: text, facts, markdown }), { minLength: 1, maxLength: 4 });
}

test('topics and facts come back, and what was read renders as the same comment, whatever the text', () => {
  fc.assert(
    fc.property(sectionsOf(fc.oneof({ arbitrary: text, weight: 9 }, long)), (sections) => {
      const body = renderSections(sections);
      expect(Buffer.byteLength(body)).toBeLessThanOrEqual(GITHUB_TEXT_BYTES);
      // GitHub's editor saves a comment with CRLF.
      for (const stored of [body, body.replaceAll('\n', '\r\n').trim()]) {
        const read = parseSections(stored);
        expect(read.map((it) => [it.topic, it.facts])).toEqual(sections.map((it) => [it.topic, it.facts]));
        expect(renderSections(read)).toBe(body);
      }
    }),
    SEEDED,
  );
});

test('text that fits comes back but for its line endings, outer space and quoted markers', () => {
  const shown = (markdown: string) => markdown.replace(/\r\n?/g, '\n').replaceAll('&lt;', '<').trim();
  fc.assert(
    fc.property(sectionsOf(text), (sections) => {
      const read = parseSections(renderSections(sections));
      expect(read.map(({ markdown }) => shown(markdown))).toEqual(sections.map(({ markdown }) => shown(markdown)));
    }),
    SEEDED,
  );
});
