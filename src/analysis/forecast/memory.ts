import { join } from 'node:path';
import type { Git } from '../../platform/git/git.js';
import { DiskCache } from '../../util/disk-cache.js';
import { MEGABYTE } from '../../util/limits.js';
import type { MergeOutcome } from './merges.js';
import type { Outline } from './outline.js';
import type { Entry } from './tree-diffs.js';
import type { ForecastOptions } from './types.js';

/** What follows from a head and the base alone. */
export interface ChangeFacts {
  /** None means that it shares no history with the base. */
  mergeBases: string[];
  /** From its merge base to its head. */
  edits: Entry[];
  /** It has several merge bases, or git must guess where the base moved something of its. */
  tangled: boolean;
  /** The base at which these hold. */
  base: string;
  /** The base at which they were read. It has done nothing since that bears on them. */
  since: string;
  /** For a change that merges file by file: the base's id at each of `edits`, or `''` where it has nothing. */
  atBase?: string[];
  /** For any other: its merge into the base, and what that merge alters. */
  whole?: MergeOutcome & { effect: Entry[] };
}

/** Each entry names the object ids that decide its value, so nothing here can go stale. */
interface Facts {
  /** By head, at the last base with which it was compared. */
  changes: ChangeFacts;
  /** By `pairKey`: whether the first can alter the search for the second's renamed files. */
  sways: boolean;
  /** By base and merge base. `null` is too many to list. */
  unsettled: string[] | null;
  /** By two blobs. */
  hunks: Outline;
  /** By three blobs: whether they conflict. */
  fileVerdicts: boolean;
  /** By three blobs: the merged blob, or `null` for a conflict. */
  fileMerges: string | null;
  /** By `pairKey`, or by the base and the heads that are merged into it, in order. */
  merges: MergeOutcome | 'crashed';
  /** By `lastingKey`, for a pair that turns on a deletion: its merge, at the last base at which that was known. */
  pastMerges: MergeOutcome & { base: string };
  /** By base and path. */
  union: boolean;
}

type Stored = { [Name in keyof Facts]: [string, Facts[Name]][] };

export type Memory = { [Name in keyof Facts]: Table<Facts[Name]> };

const MOST_ENTRIES = 250_000;
/** Entries that a run did not use are kept for a while, for callers that take turns with different branches. */
const SPARES = 5000;

export class Table<Value> {
  changed = false;
  private readonly spare: Map<string, Value>;
  private readonly used = new Map<string, Value>();

  constructor(
    entries: readonly [string, Value][] = [],
    private readonly spares = SPARES,
  ) {
    this.spare = new Map(entries);
  }

  get(key: string): Value | undefined {
    const value = this.spare.get(key);
    if (value === undefined) return this.used.get(key);
    this.spare.delete(key);
    this.used.set(key, value);
    return value;
  }

  set(key: string, value: Value): void {
    this.changed = true;
    this.used.set(key, value);
  }

  /** `all` is for a run that asked only a part of the usual questions. */
  worthKeeping(all = false): [string, Value][] {
    return [...[...this.spare].slice(all ? 0 : -this.spares), ...this.used].slice(-MOST_ENTRIES);
  }
}

export function newMemory(stored?: Stored): Memory {
  return {
    changes: new Table(stored?.changes, 1000),
    sways: new Table(stored?.sways),
    unsettled: new Table(stored?.unsettled, 50),
    hunks: new Table(stored?.hunks),
    fileVerdicts: new Table(stored?.fileVerdicts),
    fileMerges: new Table(stored?.fileMerges),
    merges: new Table(stored?.merges),
    pastMerges: new Table(stored?.pastMerges),
    union: new Table(stored?.union),
  };
}

/** Where a repository's facts are kept. Another git may merge differently, and a shallow history can grow. */
export async function cacheGroup(git: Git, name = ''): Promise<string | undefined> {
  const [version, shallow] = await Promise.all([
    git.text(['version']),
    git.isolated().text(['rev-parse', '--is-shallow-repository']),
  ]);
  return shallow === 'true' ? undefined : `${version}\n${name}`;
}

const CACHE_BOUNDS = { maxBytes: 512 * MEGABYTE, maxGroups: 512 };

/** What the last forecast in each repository knew, by `cacheName`. */
const latest = new WeakMap<Git, Map<string | undefined, Memory>>();

/**
 * Once a forecast of that name at `base` has its changes: the base that last did anything that bears on a head. What
 * follows from the head's merge into the base can be remembered by that, and so outlast commits to other files.
 */
export function lastRelevantBase(git: Git, cacheName: string, base: string, head: string): string {
  const facts = latest.get(git)?.get(cacheName)?.changes.get(head);
  return facts?.base === base ? facts.since : base;
}

/** `resume` goes on from the last forecast of that name with the same `git`, which then need not be read again. */
export async function withMemory<T>(
  git: Git,
  { cacheFolder, cacheName, focus }: ForecastOptions,
  use: (memory: Memory) => Promise<T>,
  { resume = false } = {},
): Promise<T> {
  const group = cacheFolder === undefined ? undefined : await cacheGroup(git, cacheName);
  const cache = new DiskCache<Stored>({ folder: join(cacheFolder ?? '', 'forecast'), version: 4, ...CACHE_BOUNDS });
  const resumed = resume ? latest.get(git)?.get(cacheName) : undefined;
  const memory = resumed ?? newMemory(group === undefined ? undefined : await cache.load(group));
  latest.set(git, (latest.get(git) ?? new Map<string | undefined, Memory>()).set(cacheName, memory));
  const result = await use(memory);
  if (group !== undefined && Object.values(memory).some((table) => table.changed)) {
    for (const table of Object.values(memory)) table.changed = false;
    const tables = Object.entries(memory).map(([name, table]) => [name, table.worthKeeping(!!focus)]);
    await cache.save(group, Object.fromEntries(tables));
  }
  return result;
}
