/**
 * What version 0.1.0 promised, in `released/`. A failure here means that a user's script or data would break.
 * To pin more, copy this folder into a built checkout of that version and run it there with RECORD_CONTRACT=1.
 * Never record from newer code. Where a released value was wrong, correct it by hand and say why in the commit.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';

export const isRecording = Boolean(process.env.RECORD_CONTRACT);

/** Sentences under these keys are for people, and may be reworded. A single word under them is still data. */
const PROSE = /^(message|reasons?|why|fix|remedy|advice|summary|purpose|details?|notes?|warnings?|text|explanation)$/;

/** The same, in what `reconcile` writes to GitHub. */
const EFFECT_PROSE = /^(title|description|body)$/;
/** Lists of checks, writes and generated files, which may grow and have no promised order. */
const OPEN_LISTS = /^(results|outcomes|files)$/;

const VARYING: [RegExp, string][] = [
  [/[^\s"]*(tower-test|fake-github)-\w{6}/g, '<folder>'],
  [/^\d+\.\d+\.\d+$/g, '<version>'],
  [/127\.0\.0\.1:\d+/g, '<host>'],
  [/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, '<time>'],
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/g, '<uuid>'],
  [/\b[\da-f]{40}\b/g, '<commit>'],
  [/\d{8}T\d{6,9}Z-[\da-f]+/g, '<stamp>'],
  [/\d{4}-\d\d-\d\d-[\w-]*[\da-f]{6}\b/g, '<request>'],
  [/sig-\d{13}-[\da-f]+/g, '<signal>'],
  [/^node .* serve$/g, '<command>'],
  [/^\d+:[\da-f]{24}$/g, '<digest>'],
  [/\b\d{13}\b/g, '<milliseconds>'],
];

/** Replaces what may differ between two runs, or two wordings, by the name of its type. */
function steady(value: unknown, key = '', parent = ''): unknown {
  if (key === 'duration_seconds') return typeof value === 'number' ? 0 : value;
  if (typeof value === 'string') {
    // A later release may have more to write.
    if (parent === 'outputs' && /^(writes|planned)$/.test(key)) return value.replace(/^[1-9]\d*$/, '<count>');
    const isProse = PROSE.test(key) || (parent === 'effect' && EFFECT_PROSE.test(key));
    if (isProse && value.includes(' ')) return '<prose>';
    return VARYING.reduce((text, [pattern, name]) => text.replace(pattern, name), value);
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => steady(item, key));
    return items.length > 0 && items.every((item) => item === '<prose>') ? ['<prose>'] : items;
  }
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, steady(item, name, key)]));
}

/** Lets objects gain keys, and open lists gain items. */
function atLeast(value: unknown, key = ''): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => atLeast(item));
    return OPEN_LISTS.test(key) && typeof value[0] === 'object' ? expect.arrayContaining(items) : items;
  }
  const entries = Object.entries(value).map(([name, item]) => [name, atLeast(item, name)]);
  return expect.objectContaining(Object.fromEntries(entries));
}

/** The entry `name` of a file in `released/`. While recording, `record` supplies it. */
export function released<T>(file: string, name: string, record: () => T): T {
  const path = new URL(`released/${file}.json`, import.meta.url);
  const entries: Record<string, T> = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
  if (isRecording) {
    entries[name] = JSON.parse(JSON.stringify(record()));
    writeFileSync(path, `${JSON.stringify(entries, null, 1)}\n`);
  }
  const entry = entries[name];
  if (entry === undefined) throw new Error(`released/${file}.json has no "${name}"`);
  return entry;
}

/** Every released key must be there, with its value, and other lists than the open ones with their items in order. */
export function expectAsReleased(file: string, name: string, actual: object) {
  const result = steady(actual) as object;
  expect.soft(result, `${file}.json: ${name}`).toEqual(atLeast(released(file, name, () => result)));
}
