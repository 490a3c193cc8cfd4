import { lstatSync, readFileSync } from 'node:fs';
import { decodeText } from '../../util/files.js';
import { limits } from '../../util/limits.js';
import { type Fields, firstTime, parseFields, type StoredSignal } from './format.js';

export const ACK_SUFFIX = '.ack';
/** A copy or a checkout writes a signal and the file beside it in either order. */
const COPYING_MS = 2000;

/**
 * For a mark that does not say which signal it is for, as those of other tools and earlier versions: whether the
 * signal came after it. `markedMs` is the time inside the mark, and `modifiedMs` that of its file.
 */
export function isLaterThanMark(found: StoredSignal, modifiedMs: number, markedMs = modifiedMs): boolean {
  if (found.written === null) return found.modifiedMs > modifiedMs + COPYING_MS;
  // A sender's clock may run ahead, but a signal is no younger than its file.
  return Math.min(Date.parse(found.written), found.modifiedMs) > markedMs;
}

/** Whether the `.ack` file beside a signal is for this signal, and not for an earlier one of the same name. */
export function hasOwnAckFile(found: StoredSignal): boolean {
  const file = found.signal.file + ACK_SUFFIX;
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return false;
  const fields = stats.isFile() && stats.size <= limits.dataFileBytes ? fieldsOf(file) : {};
  if (fields['acknowledged_signal'] !== undefined) return fields['acknowledged_signal'] === found.identity;
  const at = firstTime(fields['acknowledged_at']);
  return !isLaterThanMark(found, stats.mtimeMs, at === null ? undefined : Date.parse(at));
}

function fieldsOf(file: string): Fields {
  try {
    return parseFields(file, decodeText(file, readFileSync(file)));
  } catch {
    // Other tools leave it empty, or write what they like.
    return {};
  }
}
