import { isDeepStrictEqual } from 'node:util';
import { addTo, unique } from '../../util/collections.js';
import { shorten } from '../../util/text/words.js';
import type { Format } from './methods.js';
import { type Entry, type Mapping, outlineOf, textOf } from './outline.js';
import { mapSides, orderOf, type Sides, Uncertain, winnerOf } from './sides.js';

type Versions = Sides<Entry | undefined>;

const NO_KEYS: Mapping = { head: '', entries: [], tail: '', commas: 'none' };
const REARRANGED = 'both sides changed its layout or comments in the same place';

function sameWords(a = '', b = ''): boolean {
  return a.replace(/\s+/g, '') === b.replace(/\s+/g, '');
}

/** Text between values. A difference in spacing alone is no conflict. */
function mergeSpacing(texts: Sides<string | undefined>): string {
  const winner = winnerOf(texts) ?? winnerOf(texts, sameWords);
  if (!winner) throw new Uncertain(REARRANGED);
  return texts[winner] ?? '';
}

/** `undefined` for a key that is removed. */
function mergeEntry(versions: Versions, path: readonly string[]): Entry | undefined {
  const { ancestor, branch, base } = versions;
  const name = shorten(JSON.stringify(path.join('.')), 80);
  if (!branch || !base) {
    const kept = branch ?? base;
    if (!ancestor || !kept) return kept;
    if (kept.body === ancestor.body && sameWords(kept.lead + kept.trail, ancestor.lead + ancestor.trail))
      return undefined;
    throw new Uncertain(`one side removed the key ${name} and the other changed it`);
  }
  const winner = winnerOf(mapSides(versions, (entry) => entry?.body));
  const before = !ancestor || /^[^:\n]*:$/.test(ancestor.body) ? NO_KEYS : ancestor.inner;
  let body = winner && versions[winner]?.body;
  if (body === undefined) {
    if (!before || !branch.inner || !base.inner)
      throw new Uncertain(`the two sides give the key ${name} different values`);
    body = textOf(mergeMapping({ ancestor: before, branch: branch.inner, base: base.inner }, path));
  }
  const spacing = (part: 'lead' | 'trail'): string => mergeSpacing(mapSides(versions, (entry) => entry?.[part]));
  return { key: base.key, lead: spacing('lead'), body, trail: spacing('trail') };
}

/** A new key follows the key that it followed on its side. Where both add in one place, a sorted list stays sorted. */
function mergeOrder(keys: Sides<string[]>): string[] {
  const has = mapSides(keys, (list) => new Set(list));
  const isShared = (key: string): boolean => has.branch.has(key) && has.base.has(key);
  const old = mapSides(keys, (list) => list.filter((key) => isShared(key) && has.ancestor.has(key)));
  const leader = winnerOf(old, isDeepStrictEqual);
  if (!leader) throw new Uncertain('both sides reordered its keys');
  const reordered = !isDeepStrictEqual(old.branch, old.base);
  const sorted = reordered ? orderOf(keys[leader]) : orderOf(keys.branch, keys.base);
  if (sorted) return unique([...keys.base, ...keys.branch]).sort(sorted);

  const runs = mapSides(keys, (list) => {
    const after = new Map<string | undefined, string[]>();
    let previous: string | undefined;
    for (const key of list) {
      if (isShared(key)) previous = key;
      else addTo(after, previous, key);
    }
    return after;
  });
  const shared = keys[leader].filter(isShared);
  return [undefined, ...shared].flatMap((key, at) => {
    const [before, after] = [shared.slice(Math.max(0, at - 1), at), shared.slice(at, at + 1)];
    const added = [runs.base.get(key) ?? [], runs.branch.get(key) ?? []];
    const order = orderOf(...added.map((run) => [...before, ...run, ...after]));
    return [...before, ...(order ? added.flat().sort(order) : added.flat())];
  });
}

/** Where both sides put a key between a heading and the key under it, each has the heading. Only the first keeps it. */
function dropDoubledHeadings(entries: readonly Entry[], byKey: Sides<Map<string, Entry>>): Entry[] {
  const result = [...entries];
  let start = 0;
  entries.forEach(({ key, lead }, end) => {
    const old = byKey.ancestor.get(key)?.lead;
    if (old === undefined) return;
    const firsts = [byKey.branch, byKey.base].map((side) => {
      const moved = side.get(key)?.lead !== old;
      return moved ? entries.slice(start, end).findIndex((it) => side.has(it.key) && it.lead.startsWith(old)) : -1;
    });
    const second = result[start + Math.max(...firsts)];
    if (second && !firsts.includes(-1) && firsts[0] !== firsts[1]) {
      result[start + Math.max(...firsts)] = { ...second, lead: /^\s*/.exec(lead)?.[0] + second.lead.slice(old.length) };
    }
    start = end + 1;
  });
  return result;
}

function mergeMapping(sides: Sides<Mapping>, path: readonly string[]): Mapping {
  const indents = mapSides(sides, ({ entries }) => /\n([ \t]*)$/.exec(entries[0]?.lead.slice(-200) ?? '')?.[1]);
  if ((indents.branch ?? indents.base) !== (indents.base ?? indents.branch))
    throw new Uncertain('one side indented it anew');
  const byKey = mapSides(sides, ({ entries }) => new Map(entries.map((entry) => [entry.key, entry])));
  const entries = mergeOrder(mapSides(byKey, (side) => [...side.keys()])).flatMap(
    (key) =>
      mergeEntry(
        mapSides(byKey, (side) => side.get(key)),
        [...path, key],
      ) ?? [],
  );
  // A side that is left without keys says nothing of how keys are laid out.
  const spacing = (part: 'head' | 'tail'): string => {
    const texts = mapSides(sides, (side) => side[part]);
    const filled = [sides.base, sides.branch].filter((side) => side.entries.length > 0);
    return filled.length === 1 && sameWords(texts.branch, texts.base) ? (filled[0]?.[part] ?? '') : mergeSpacing(texts);
  };
  const { commas } = sides[winnerOf(mapSides(sides, (side) => side.commas)) ?? 'base'];
  const tail = entries.length > 0 ? spacing('tail') : spacing('tail').replace(/^\s+(?=\})/, '');
  return { head: spacing('head'), entries: dropDoubledHeadings(entries, byKey), tail, commas };
}

function fieldsOf(value: unknown): Map<string, unknown> | undefined {
  return value && typeof value === 'object' && !Array.isArray(value) ? new Map(Object.entries(value)) : undefined;
}

/** The same merge, made on the parsed values. It catches text that means something else in its new place. */
function isMergeOf(merged: unknown, sides: Sides<unknown>, depth = 0): boolean {
  const winner = winnerOf(sides, isDeepStrictEqual);
  if (winner) return isDeepStrictEqual(merged, sides[winner]);
  const [found, fields] = [fieldsOf(merged), mapSides(sides, fieldsOf)];
  // An alias can make a value hold itself.
  if (!found || !fields.branch || !fields.base || depth > 100) return false;
  return unique([...found.keys(), ...fields.branch.keys(), ...fields.base.keys()]).every((key) =>
    isMergeOf(
      found.get(key),
      mapSides(fields, (side) => side?.get(key)),
      depth + 1,
    ),
  );
}

function commentsIn(text: string): Map<string, string[]> {
  const comments = new Map<string, string[]>();
  for (const line of text.split('\n')) if (/^\s*(#|\/[/*])/.test(line)) addTo(comments, line.trim(), line);
  return comments;
}

/** A comment that both sides only moved must be there as often as before. */
function keepsComments(merged: string, texts: Sides<string>): boolean {
  const [found, { ancestor, branch, base }] = [commentsIn(merged), mapSides(texts, commentsIn)];
  return [...ancestor].every(
    ([text, { length }]) =>
      [branch, base].some((side) => side.get(text)?.length !== length) || found.get(text)?.length === length,
  );
}

/** Merges JSON or YAML key by key, moving each key's own text. A list is one value. Throws `Uncertain`. */
export function mergeKeys(format: Format, texts: Sides<string>): string {
  // With a line break before it, the first key is like any other.
  const outlines = mapSides(texts, (text) => {
    const outline = outlineOf(format, `\n${text}`);
    if (!outline) throw new Uncertain(`both sides changed the same lines, and it is not one valid ${format} document`);
    if (!outline.top) throw new Uncertain('both sides changed the same lines');
    return { ...outline, top: outline.top };
  });
  const merged = textOf(
    mergeMapping(
      mapSides(outlines, ({ top }) => top),
      [],
    ),
  ).replace(/^\n/, '');
  const result = outlineOf(format, merged);
  if (
    !result ||
    !isMergeOf(
      result.data,
      mapSides(outlines, ({ data }) => data),
    ) ||
    !keepsComments(merged, texts)
  ) {
    throw new Uncertain(REARRANGED);
  }
  return merged;
}
