import { join } from 'node:path';
import type { Git } from '../../platform/git/git.js';
import { readParents } from '../../platform/git/objects.js';
import { readablePath } from '../../platform/git/paths.js';
import { DiskCache } from '../../util/disk-cache.js';
import { foldersAbove } from '../../util/paths.js';
import type { BlobMerges, Versions } from '../forecast/blob-merges.js';
import { lastRelevantBase } from '../forecast/memory.js';
import { mergeAll } from '../forecast/merges.js';
import { deletesAny, diffTrees, type Entry, isText } from '../forecast/tree-diffs.js';
import { Trials } from '../forecast/trials.js';
import type { ChangeForecast } from '../forecast/types.js';
import { type Workspace, withWorkspace } from '../forecast/workspace.js';
import type { Scan } from './types.js';

const MOST_COMMITS = 20_000;
/** A branch that never landed would otherwise cost a merge for every commit to a busy file. */
const MOST_TRIES = 50;

/** What a commit of the base has of a change. `lacks`: a file of it merges cleanly and is not there. */
type Holding = 'holds' | 'lacks' | 'edited';
type Suspect = Pick<ChangeForecast, 'sha' | 'files'>;
interface Chance {
  merge: string;
  mayHold: boolean;
  /** An edited file that the commit has in another version. */
  sample?: Versions;
  /** The files that differ from the commit's and that git merges by themselves. */
  files: Versions[];
  /** No other differs, so they decide the merge. */
  isDecided: boolean;
  /** The merge is sure to bring back a file that the change adds. */
  restores: boolean;
}
type Remember = <Value>(
  kind: string,
  keys: string[],
  compute: (missing: string[]) => Promise<[string, Value][]>,
) => Promise<Map<string, Value>>;

/**
 * The tips of the changes that the base once held whole and has not reverted. Only one that conflicts can be among
 * them: a clean merge either changes nothing, or brings back something that the base took out.
 */
export async function landedEarlierAmong(
  git: Git,
  base: string,
  changes: readonly (Suspect & Pick<ChangeForecast, 'mergesCleanly'>)[],
  { cacheFolder, cacheName = '' }: { cacheFolder?: string; cacheName?: string },
): Promise<Set<string>> {
  const keyOf = ({ sha }: Suspect): string => `${lastRelevantBase(git, cacheName, base, sha)} ${sha}`;
  const suspects = changes.filter(({ mergesCleanly }) => !mergesCleanly);
  if (suspects.length === 0) return new Set();
  const remember: Remember = async (kind, keys, compute) =>
    cacheFolder === undefined
      ? new Map(await compute(keys))
      : new DiskCache<Awaited<ReturnType<typeof compute>>[number][1]>({
          folder: join(cacheFolder, 'landed-earlier'),
          version: 1,
        }).remember(`${cacheName}\n${kind}`, keys, compute);

  const verdicts = await remember<boolean>('verdicts', suspects.map(keyOf), (missing) =>
    withWorkspace(git, async (workspace) => {
      const unknown = suspects.filter((suspect) => missing.includes(keyOf(suspect)));
      const chances = await chancesOf(workspace, base, unknown);
      const { blobs, session } = new Trials(workspace, base);
      // Remembered by commit, so that a base that moves on costs merges only for its new commits.
      const mergeWhole = (merges: string[]): Promise<Map<string, Holding>> =>
        remember('holdings', merges, (untried) => holdingsOf(workspace, untried));
      const held = await lastHeld(blobs, chances, mergeWhole).finally(() => session.close());
      return unknown.map((suspect, index): [string, boolean] => [keyOf(suspect), held.has(index)]);
    }),
  );
  return new Set(suspects.filter((suspect) => verdicts.get(keyOf(suspect))).map(({ sha }) => sha));
}

/**
 * For each change, the merges worth trying as "commit tip", oldest first: the base's own commits that touch one of its
 * files, from the one by which all of them have been touched.
 */
async function chancesOf(workspace: Workspace, base: string, suspects: readonly Suspect[]): Promise<Chance[][]> {
  const tips = suspects.map(({ sha }) => sha);
  const parents = await readParents(workspace.git, [base, ...tips], `--max-count=${MOST_COMMITS}`);
  const line: string[] = [];
  for (let commit: string | undefined = base; commit; commit = parents.get(commit)?.[0]) line.push(commit);
  const ages = new Map(line.map((commit, age) => [commit, age]));

  /** How many commits the base has made since the tip last took it in. 0 when that is too long ago to tell. */
  function lagOf(tip: string): number {
    const reached = new Set([tip]);
    let lag = Infinity;
    for (const commit of reached) {
      lag = Math.min(lag, ages.get(commit) ?? Infinity);
      if (!ages.has(commit)) for (const parent of parents.get(commit) ?? []) reached.add(parent);
    }
    return lag === Infinity ? 0 : lag;
  }
  const lags = tips.map(lagOf);
  const steps = line.slice(0, Math.max(...lags)).map((commit, age) => [line[age + 1] ?? '', commit] as const);
  const owns = tips.map((tip, index) => [line[lags[index] ?? 0] ?? base, tip] as const);
  const everything = (await diffTrees(workspace, [...steps, ...owns])).map((entries) =>
    entries.map((entry) => ({ ...entry, path: readablePath(entry.path) })),
  );
  const diffs = everything.map((entries) => entries.filter(({ isFolder }) => !isFolder));

  return suspects.map(({ sha, files }, index) => {
    const [own, untouched] = [new Set(files), new Set(files)];
    // A file that the change adds or deletes merges only with its like, which rules out most commits without a merge.
    const whole = diffs[steps.length + index]?.filter(({ path, action }) => own.has(path) && action !== 'edited') ?? [];
    const edited =
      diffs[steps.length + index]?.filter(({ path, action }) => own.has(path) && action === 'edited') ?? [];
    // The last touched comes last. The quietest file has the fewest versions to merge.
    const latest = new Map<string, Entry>();
    const edits = diffs[steps.length + index] ?? [];
    const isExact = edits.length === own.size && edits.every(({ path }) => own.has(path));
    const chances: Chance[] = [];
    const added = isExact && !deletesAny(edits) ? edits.filter(({ action }) => action === 'added') : [];
    // Git may move a new file whose folder is gone, and one that meets a folder.
    const unsettled = new Set<string>();
    const stays = ({ path }: Entry): boolean => ![path, ...foldersAbove(path)].some((it) => unsettled.has(it));
    for (let age = (lags[index] ?? 0) - 1; age >= 0; age--) {
      for (const { path, isFolder, action } of added.length > 0 ? (everything[age] ?? []) : []) {
        const isInTheWay = isFolder ? own.has(path) || action === 'deleted' : !own.has(path);
        if (isInTheWay) unsettled.add(path);
      }
      const met = diffs[age]?.filter(({ path }) => own.has(path)) ?? [];
      for (const entry of met) {
        untouched.delete(entry.path);
        latest.delete(entry.path);
        latest.set(entry.path, entry);
      }
      if (met.length === 0 || untouched.size > 0) continue;
      chances.push({
        merge: `${line[age]} ${sha}`,
        mayHold: whole.every(({ path, after }) => latest.get(path)?.after === after),
        sample: sampleOf(latest.values(), edited),
        ...(isExact ? differingFiles(latest, edits, workspace.emptyBlob) : { files: [], isDecided: false }),
        restores: added.some((edit) => latest.get(edit.path)?.action === 'deleted' && stays(edit)),
      });
    }
    return chances;
  });
}

function sampleOf(versions: Iterable<Entry>, edits: readonly Entry[]): Versions | undefined {
  for (const { path, after: ours, newMode } of versions) {
    const edit = isText(newMode) && edits.find((it) => it.path === path && it.after !== ours);
    if (edit) return { ancestor: edit.before, ours, theirs: edit.after };
  }
  return undefined;
}

function differingFiles(
  latest: ReadonlyMap<string, Entry>,
  edits: readonly Entry[],
  emptyBlob: string,
): Pick<Chance, 'files' | 'isDecided'> {
  const mayRename = deletesAny(edits);
  const [edited, added]: [Versions[], Versions[]] = [[], []];
  let isDecided = true;
  for (const { path, action, before, after, oldMode, newMode } of edits) {
    const now = latest.get(path);
    if (now?.newMode === newMode && now.after === after) continue;
    if (now?.newMode !== newMode || !isText(newMode) || (action === 'added' ? mayRename : oldMode !== newMode)) {
      isDecided = false;
    } else if (action === 'added') added.push({ ancestor: emptyBlob, ours: now.after, theirs: after });
    else edited.push({ ancestor: before, ours: now.after, theirs: after });
  }
  // Where a file has moved, one that both sides add may be where it went.
  return { files: isDecided ? [...edited, ...added] : edited, isDecided };
}

/** The changes, by position, of which the newest commit that says either way holds all. */
async function lastHeld(
  blobs: BlobMerges,
  chances: readonly Chance[][],
  mergeWhole: (merges: string[]) => Promise<Map<string, Holding>>,
): Promise<Set<number>> {
  const isHeld = (file: Versions): boolean => blobs.known(file) === file.ours;
  function byFile(files: readonly Versions[]): Holding {
    if (files.every(isHeld)) return 'holds';
    return files.every((file) => isHeld(file) || blobs.known(file) === null) ? 'edited' : 'lacks';
  }
  // A commit that holds a change holds each of its files, and one file is far cheaper to merge than a tree.
  const early = chances.map((all) => all.filter(({ mayHold }) => mayHold).slice(0, MOST_TRIES));
  await blobs.merge(early.flat().flatMap(({ sample }) => sample ?? []));
  let open = chances.flatMap((all, index) => {
    const first = early[index]?.find(({ sample }) => !sample || isHeld(sample));
    return first ? [{ index, left: all.slice(all.indexOf(first)) }] : [];
  });

  // The oldest that may hold all the files, and not only the sample. Without one, no later merge matters.
  const cannotHold = ({ mayHold, files }: Chance): boolean =>
    !mayHold || files.some((file) => blobs.known(file) !== undefined && !isHeld(file));
  for (let moved = true; moved; ) {
    await blobs.merge(open.flatMap(({ left }) => left[0]?.files ?? []));
    moved = open.some(({ left }) => left[0] && cannotHold(left[0]));
    for (const { left } of open) while (left[0] && cannotHold(left[0])) left.shift();
  }

  const held = new Set<number>();
  for (let count = 1; open.length > 0; count *= 3) {
    const round = open.map((change) => {
      const tried = change.left.splice(-count);
      return {
        ...change,
        tried: tried.slice(
          Math.max(
            0,
            tried.findLastIndex(({ restores }) => restores),
          ),
        ),
      };
    });
    const asked = round.flatMap(({ tried }) => tried).filter(({ restores }) => !restores);
    const [whole] = await Promise.all([
      mergeWhole(asked.filter(({ isDecided }) => !isDecided).map(({ merge }) => merge)),
      blobs.merge(asked.flatMap(({ files, isDecided }) => (isDecided ? files : []))),
    ]);
    function holdingOf({ merge, files, isDecided, restores }: Chance): Holding | undefined {
      if (restores) return 'lacks';
      return isDecided ? byFile(files) : whole.get(merge);
    }
    open = round.filter(({ index, left, tried }) => {
      const last = tried.map(holdingOf).findLast((holding) => holding !== 'edited');
      if (last === 'holds') held.add(index);
      return !last && left.length > 0;
    });
  }
  return held;
}

async function holdingsOf(workspace: Workspace, merges: readonly string[]): Promise<[string, Holding][]> {
  if (merges.length === 0) return [];
  function sidesOf(merge: string): [string, string] {
    const [commit = '', tip = ''] = merge.split(' ');
    return [commit, tip];
  }
  const made = await mergeAll(workspace, merges, sidesOf);
  const effects = await diffTrees(
    workspace,
    made.map(([merge, { tree }]) => [sidesOf(merge)[0], workspace.commit(tree)]),
  );
  return made.map(([merge, { clean, conflicts }], index) => {
    const adds = effects[index]?.some(({ path, isFolder }) => !isFolder && !conflicts.includes(path)) ?? true;
    if (adds) return [merge, 'lacks'];
    return [merge, clean ? 'holds' : 'edited'];
  });
}

/** The scan as findings, the queue and views take it: a change that landed earlier has landed, and meets nothing. */
export function withEarlierAsLanded(scan: Scan): Scan {
  const refs = new Set(scan.changes.filter(({ landedEarlier }) => landedEarlier).map(({ ref }) => ref));
  if (refs.size === 0) return scan;
  const isOpen = ({ a, b }: { a: string; b: string }): boolean => !refs.has(a) && !refs.has(b);
  return {
    ...scan,
    changes: scan.changes.map((change) =>
      change.landedEarlier
        ? { ...change, landed: true, mergesCleanly: true, baseConflicts: [], outlook: undefined }
        : change,
    ),
    pairs: scan.pairs.filter(isOpen),
    pathlessConflicts: scan.pathlessConflicts.filter(isOpen),
  };
}
