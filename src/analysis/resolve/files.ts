import { isUtf8 } from 'node:buffer';
import { mergeMarked } from '../../platform/git/commit.js';
import type { Git } from '../../platform/git/git.js';
import { unique } from '../../util/collections.js';
import { MEGABYTE } from '../../util/limits.js';
import { faultsOf } from '../breakages/data-files/check.js';
import { mergeKeys } from './keys.js';
import type { Methods } from './methods.js';
import { mapSides, orderOf, type Sides, Uncertain, winnerOf } from './sides.js';

const BOM = '\uFEFF';
/** Longer than any line of `=` that people draw under a heading. */
const MARKER = 201;
const HUNK = new RegExp(
  String.raw`^<{${MARKER}}.*\r?\n([^]*?)^\|{${MARKER}}.*\r?\n([^]*?)^={${MARKER}}\r?\n([^]*?)^>{${MARKER}}.*\r?\n`,
  'gm',
);

type FileMerge = { content: string; by: 'keys' | 'additions' } | { reason: string };

function isText(content: Buffer): boolean {
  return content.length <= MEGABYTE && isUtf8(content) && !content.includes(0);
}

function linesOf(text: string): string[] {
  return text.split('\n').slice(0, -1);
}

/** Both sides' new lines, where neither changed or removed a line in the same place. */
async function keepAdditions(git: Git, texts: Sides<string>): Promise<string> {
  const { ancestor, branch, base } = mapSides(texts, (text) => Buffer.from(text));
  const merged = await mergeMarked(git, { ours: branch, ancestor, theirs: base }, '--diff3', `--marker-size=${MARKER}`);
  // Only a flat list is sorted on purpose. Under headings or indents, a line's place gives its meaning.
  const isList = texts.ancestor !== '' && !/^[\s#]/m.test(texts.branch + texts.base);
  const order = isList ? orderOf(linesOf(texts.branch), linesOf(texts.base)) : undefined;
  return String(merged.stdout).replace(HUNK, (_, ours: string, old: string, theirs: string) => {
    if (old) throw new Uncertain('both sides changed the same lines, and did not only add to them');
    return order
      ? `${unique(linesOf(ours + theirs))
          .sort(order)
          .join('\n')}\n`
      : ours + theirs;
  });
}

/** Merges with plain line ends, and then saves the result as the file was saved. */
async function asSaved(
  saved: Sides<string>,
  merge: (texts: Sides<string>) => string | Promise<string>,
): Promise<string> {
  function holds(test: (text: string) => boolean): boolean {
    const answers = mapSides(saved, test);
    return answers[winnerOf(answers) ?? 'base'];
  }
  const isCrlf = (text: string): boolean => text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const merged = await merge(
    mapSides(saved, (text) => {
      const plain = (isCrlf(text) ? text.replaceAll('\r\n', '\n') : text).replace(/^\uFEFF/, '');
      return plain === '' || plain.endsWith('\n') ? plain : `${plain}\n`;
    }),
  );
  const ended = holds((text) => text === '' || text.endsWith('\n')) ? merged : merged.replace(/\n$/, '');
  return (holds((text) => text.startsWith(BOM)) ? BOM : '') + (holds(isCrlf) ? ended.replace(/\r?\n/g, '\r\n') : ended);
}

/** The certain merge of a file whose lines conflict, or why there is none. A file that both added has an empty ancestor. */
export async function mergeFile(git: Git, { format, additions }: Methods, sides: Sides<Buffer>): Promise<FileMerge> {
  if (![sides.ancestor, sides.branch, sides.base].every(isText)) {
    return { reason: 'both sides changed the same lines, and only UTF-8 files of up to 1 MB are merged further' };
  }
  const texts = mapSides(sides, String);
  let reason: string | undefined;
  async function attempt(merge: (plain: Sides<string>) => string | Promise<string>): Promise<string | undefined> {
    return asSaved(texts, merge).catch((error: unknown) => {
      if (!(error instanceof Uncertain)) throw error;
      reason ??= error.message;
      return undefined;
    });
  }
  const byKeys = format && texts.ancestor !== '' ? await attempt((plain) => mergeKeys(format, plain)) : undefined;
  if (byKeys !== undefined) return { content: byKeys, by: 'keys' };
  const added = additions ? await attempt((plain) => keepAdditions(git, plain)) : undefined;
  if (added !== undefined && (!format || faultsOf(`.${format}`, added.replace(BOM, '')).length === 0)) {
    return { content: added, by: 'additions' };
  }
  return { reason: reason ?? 'added by both sides' };
}

function onlyAdds(before: Buffer, after: Buffer): boolean {
  const old = linesOf(String(before));
  return linesOf(String(after)).reduce((found, line) => found + Number(line === old[found]), 0) === old.length;
}

/** Whether `mergeFile` succeeds. A changelog is in thousands of pairs, so the plainest case starts no git. */
export async function canMergeFile(git: Git, methods: Methods, sides: Sides<Buffer>): Promise<boolean> {
  const { ancestor, branch, base } = sides;
  const isPlain = !methods.format && [branch, base].every((side) => isText(side) && onlyAdds(ancestor, side));
  return isPlain || 'content' in (await mergeFile(git, methods, sides));
}
