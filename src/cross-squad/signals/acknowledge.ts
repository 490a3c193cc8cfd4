import { readFile, rm } from 'node:fs/promises';
import { sep } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import writeFileAtomic from 'write-file-atomic';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { decodeText } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import { listOf } from '../../util/text/words.js';
import { createWhole } from './folder.js';
import { parseSignal, renderFields, type StoredSignal, textOf } from './format.js';
import { ACK_SUFFIX, hasOwnAckFile } from './marks.js';
import { readStoredInbox, type Selection } from './read.js';
import type { TeamDirectory } from './teams.js';
import type { Signal } from './types.js';

export interface Acknowledgement {
  signal: Signal;
  /** It had been acknowledged before. */
  already: boolean;
}

/** Those with this id or, failing that, with this file name or end of a path. */
export function signalsNamed(signals: readonly Signal[], name: string): Signal[] {
  const byId = signals.filter(({ id }) => id === name);
  if (byId.length > 0) return byId;
  const ending = name.replace(/^\.[\\/]/, '').replaceAll('/', sep);
  return signals.filter(
    ({ file }) => file === ending || [ending, `${ending}.json`].some((it) => file.endsWith(sep + it)),
  );
}

/** Marks a signal in both of Federation's ways. Doing it again changes nothing. */
export async function acknowledge(
  directory: TeamDirectory,
  name: string,
  { team, now = new Date() }: Selection & { now?: Date } = {},
): Promise<Acknowledgement> {
  const { signals: stored, problems } = readStoredInbox(directory, { team, all: true });
  const copies = signalsNamed(
    stored.map((found) => found.signal),
    name,
  );
  const named = stored.filter((found) => copies.includes(found.signal));
  const [signal] = copies;
  if (!signal) {
    const broken = problems.find(({ file }) => file.endsWith(sep + name));
    if (broken) throw new UsageError(`${broken.file}: ${broken.message}`);
    const owner = team ?? directory.here.name;
    throw new UsageError(`the inbox of ${owner} has no signal "${name}"; see \`signal inbox --all\`, or give --team`);
  }
  if (unique(named.map(({ identity }) => identity)).length > 1) {
    const files = copies.map(({ file }) => file);
    throw new UsageError(`"${name}" names more than one signal; give one of the files ${listOf(files, 5, 'or')}`);
  }
  for (const found of named) await mark(found, now);
  return { signal: { ...signal, acknowledged: true }, already: copies.every((copy) => copy.acknowledged) };
}

async function mark(found: StoredSignal, now: Date): Promise<void> {
  const { file } = found.signal;
  let text = decodeText(file, await readFile(file));
  const { signal, fields, identity } = parseSignal(file, text, found.modifiedMs);
  // A new signal has taken its place since it was listed, and nobody has read that one.
  if (identity !== found.identity) return;
  const marked = signal.acknowledged;
  const marks = {
    acknowledged: true,
    acknowledged_at: (marked && textOf(fields['acknowledged_at'])) || now.toISOString(),
    acknowledged_signal: identity,
  };
  if (!hasOwnAckFile(found)) await rm(file + ACK_SUFFIX, { force: true });
  await createWhole(file + ACK_SUFFIX, renderFields(marks));
  if (marked) return;
  // Edited as text, so that other keys stay exactly as they are, even numbers too long for JavaScript.
  for (const [key, value] of Object.entries(marks)) {
    text = applyEdits(text, modify(text, [key], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  }
  // Past the limit it could no longer be read, and the file beside it is enough.
  if (Buffer.byteLength(text) <= limits.dataFileBytes) await writeFileAtomic(file, text);
}
