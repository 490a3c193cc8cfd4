import { join } from 'node:path';
import type { Git } from '../../platform/git/git.js';
import { readParents } from '../../platform/git/objects.js';
import { readablePath } from '../../platform/git/paths.js';
import { DiskCache } from '../../util/disk-cache.js';
import { mergeAll } from '../forecast/merges.js';
import { diffTrees } from '../forecast/tree-diffs.js';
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
  const keyOf = ({ sha }: Suspect): string => `${base} ${sha}`;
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
      // Remembered by commit, so that a base that moves on costs merges only for its new commits.
      const ask = (kind: string, merges: string[]): Promise<Map<string, Holding>> =>
        remember(kind, merges, (untried) => holdingsOf(workspace, untried));
      const likely = chances.map((all) => all.filter(({ mayHold }) => mayHold).slice(0, MOST_TRIES));
      const early = await ask(
        'early',
        likely.flat().map(({ merge }) => merge),
      );
      const sinceHeld = chances.map((all) => {
        const first = all.findIndex(({ merge }) => early.get(merge) === 'holds');
        return first < 0 ? [] : all.slice(first).map(({ merge }) => merge);
      });
      const late = await ask(
        'late',
        sinceHeld.flat().filter((merge) => !early.has(merge)),
      );
      return unknown.map((suspect, index) => {
        const story = sinceHeld[index]?.map((merge) => early.get(merge) ?? late.get(merge)) ?? [];
        return [keyOf(suspect), story.lastIndexOf('holds') > story.lastIndexOf('lacks')];
      });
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
  const diffs = (await diffTrees(workspace, [...steps, ...owns])).map((entries) =>
    entries.flatMap((entry) => (entry.isFolder ? [] : { ...entry, path: readablePath(entry.path) })),
  );

  return suspects.map(({ sha, files }, index) => {
    const [own, untouched] = [new Set(files), new Set(files)];
    // A file that the change adds or deletes merges only with its like, which rules out most commits without a merge.
    const whole = diffs[steps.length + index]?.filter(({ path, action }) => own.has(path) && action !== 'edited') ?? [];
    const blobs = new Map<string, string>();
    const chances: Chance[] = [];
    for (let age = (lags[index] ?? 0) - 1; age >= 0; age--) {
      const met = diffs[age]?.filter(({ path }) => own.has(path)) ?? [];
      for (const { path, after } of met) {
        untouched.delete(path);
        blobs.set(path, after);
      }
      if (met.length === 0 || untouched.size > 0) continue;
      chances.push({
        merge: `${line[age]} ${sha}`,
        mayHold: whole.every(({ path, after }) => blobs.get(path) === after),
      });
    }
    return chances;
  });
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
