import { randomUUID } from 'node:crypto';
import { type Dirent, lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { link, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode, messageOf, TowerError } from '../../util/errors.js';
import { assertSize, decodeText, UnreadableFile } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import type { Problem } from '../../util/problem.js';
import { warning } from '../../util/problem.js';
import { parseSignal, type StoredSignal } from './format.js';
import { ACK_SUFFIX, hasOwnAckFile } from './marks.js';

/** How systems say that a drive has none. `EISDIR` is Node's word for Windows' "incorrect function". */
const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'ENOSYS', 'EISDIR'];

export function signalFolder(location: string, box: 'inbox' | 'outbox' | 'archive'): string {
  return join(location, '.squad', 'signals', box);
}

export function leftOut(file: string, error: unknown): Problem {
  return warning(file, `left out: ${error instanceof UnreadableFile ? error.reason : messageOf(error)}`);
}

/** Lets a caller pass over a file without reading it. */
export type Skip = (file: string, stats: Stats) => boolean;

/**
 * Every signal in or below a folder, oldest first. Synchronous, because for thousands of small files the thread
 * pool's round trips cost more than the reading.
 */
export function readFolder(folder: string, skip?: Skip): { stored: StoredSignal[]; problems: Problem[] } {
  const stored: StoredSignal[] = [];
  const problems: Problem[] = [];
  const report = (path: string, error: unknown): void => {
    // No folder means no signals, and a file may be archived while we read.
    if (!hasCode(error, 'ENOENT')) problems.push(leftOut(path, error));
  };
  const folders = [folder];
  for (const current of folders) {
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(current, { withFileTypes: true });
    } catch (error) {
      report(current, error);
    }
    const names = new Set(entries.map(({ name }) => name));
    for (const entry of entries) {
      const path = join(current, entry.name);
      if (entry.isDirectory()) folders.push(path);
      if (entry.isDirectory() || !/\.json$/i.test(entry.name)) continue;
      try {
        const stats = lstatSync(path);
        if (skip?.(path, stats)) continue;
        const found = readSignal(path, stats);
        found.signal.acknowledged ||= names.has(entry.name + ACK_SUFFIX) && hasOwnAckFile(found);
        stored.push(found);
      } catch (error) {
        report(path, error);
      }
    }
  }
  return { stored: stored.sort(oldestFirst), problems };
}

function readSignal(file: string, stats: Stats): StoredSignal {
  // A clone may bring a symbolic link, and acknowledging would write to wherever it points.
  if (!stats.isFile()) throw new UnreadableFile(file, 'it is a link or a device, not a plain file');
  assertSize(file, stats.size, limits.dataFileBytes);
  return parseSignal(file, decodeText(file, readFileSync(file)), stats.mtimeMs);
}

function oldestFirst({ signal: a }: StoredSignal, { signal: b }: StoredSignal): number {
  if (a.timestamp !== b.timestamp) return a.timestamp < b.timestamp ? -1 : 1;
  return a.file < b.file ? -1 : 1;
}

/** Makes the file appear whole, or gives false when the name is taken. A rename would replace what is there. */
export async function createWhole(file: string, text: string): Promise<boolean> {
  const temporary = join(dirname(file), `.${randomUUID()}.tmp`);
  try {
    await writeFile(temporary, text, { flag: 'wx', flush: true });
    await link(temporary, file).catch((error: unknown) => {
      if (!hasCode(error, ...NO_HARD_LINKS)) throw error;
      throw new TowerError(
        `cannot write to ${dirname(file)}: signals need hard links, which drives such as FAT and exFAT lack; move the folder to another drive`,
      );
    });
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    await rm(temporary, { force: true });
  }
}

/** Writes `stem.json`, or else the first free one of `stem-2.json`, `stem-3.json`…, and gives its path. */
export async function addSignal(folder: string, stem: string, text: string): Promise<string> {
  await mkdir(folder, { recursive: true });
  for (let number = 1; ; number++) {
    const file = join(folder, `${stem}${number === 1 ? '' : `-${number}`}.json`);
    // An acknowledgement left by an archived signal of this name would hide the new one.
    const taken = [file, file + ACK_SUFFIX].some((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (!taken && (await createWhole(file, text))) return file;
  }
}
