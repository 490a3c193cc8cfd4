import type { RefUpdate } from '../../platform/git/push.js';
import { HEADS } from '../../platform/git/refs.js';
import { sha256 } from '../../util/digest.js';

/**
 * A stored format:
 *
 *     refs/tower/archive/v1/<UTC time>-<digest of the name>/<branch>    a tip that we deleted
 *     refs/tower/restored/v1/<UTC time>-<digest of the name>/<branch>   a tip that someone brought back
 *
 * The time sets apart two deletions of one name. The digest gives each name a folder of its own, so `a` never meets
 * `a/b`, nor `A` on a file system that ignores case.
 */
export const TOWER_REFS = 'refs/tower/';
const ARCHIVE_REFS = `${TOWER_REFS}archive/`;
const RESTORED_REFS = `${TOWER_REFS}restored/`;

const ENTRY = /^v1\/(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-[0-9a-f]{8}\/(.+)$/s;

/** A branch by its short name, or a ref by its full one. */
export interface Tip {
  name: string;
  sha: string;
}

export interface ArchiveEntry {
  ref: string;
  branch: string;
  sha: string;
  at: Date;
}

/** For one atomic push: keeps the tip under a new archive ref, and deletes the branch if it is still at that tip. */
export function deletionUpdates(branch: Tip, existing: readonly Tip[], now: Date): RefUpdate[] {
  return [newEntry(ARCHIVE_REFS, branch, existing, now), { ref: HEADS + branch.name, from: branch.sha, to: null }];
}

/** For one atomic push: creates the branch if there is none, and records that someone wanted it. The archive stays. */
export function restorationUpdates(branch: Tip, existing: readonly Tip[], now: Date): RefUpdate[] {
  return [newEntry(RESTORED_REFS, branch, existing, now), { ref: HEADS + branch.name, from: null, to: branch.sha }];
}

/** When this very tip was last restored under this name. */
export function restoredAt(branch: Tip, existing: readonly Tip[]): Date | undefined {
  return entriesOf(RESTORED_REFS, branch.name, existing).find(({ sha }) => sha === branch.sha)?.at;
}

/** Every archived tip, newest first. */
export function archives(existing: readonly Tip[]): ArchiveEntry[] {
  return entries(ARCHIVE_REFS, existing);
}

function entries(prefix: string, refs: readonly Tip[]): ArchiveEntry[] {
  return refs
    .flatMap(({ name, sha }) => {
      const match = name.startsWith(prefix) ? ENTRY.exec(name.slice(prefix.length)) : null;
      if (!match) return [];
      const [, year, month, day, hour, minute, second, branch = ''] = match;
      const at = new Date(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
      return Number.isNaN(at.getTime()) ? [] : [{ ref: name, branch, sha, at }];
    })
    .sort((a, b) => b.at.getTime() - a.at.getTime());
}

function entriesOf(prefix: string, branch: string, refs: readonly Tip[]): ArchiveEntry[] {
  const likely = refs.filter(({ name }) => name.endsWith(branch));
  return entries(prefix, likely).filter((entry) => entry.branch === branch);
}

function newEntry(prefix: string, branch: Tip, existing: readonly Tip[], now: Date): RefUpdate {
  // Later than every earlier entry, even within one second or on a machine whose clock is behind.
  const previous = entriesOf(prefix, branch.name, existing)[0]?.at.getTime() ?? 0;
  const time = new Date(Math.max(now.getTime(), previous + 1000)).toISOString().replace(/[-:]|\.\d+/g, '');
  const digest = sha256(branch.name, 8);
  return { ref: `${prefix}v1/${time}-${digest}/${branch.name}`, from: null, to: branch.sha };
}
