import pMap from 'p-map';
import type { Config } from '../../platform/config/schema.js';
import type { Git } from '../../platform/git/git.js';
import { BYTES } from '../../platform/git/paths.js';
import { unique } from '../../util/collections.js';
import { sha256 } from '../../util/digest.js';
import { answered } from '../forecast/batches.js';
import { lastRelevantBase } from '../forecast/memory.js';
import { mergeAll } from '../forecast/merges.js';
import type { ChangeForecast, PairForecast } from '../forecast/types.js';
import { unionPaths } from '../forecast/union.js';
import { type Workspace, withWorkspace } from '../forecast/workspace.js';
import { judgeMerge } from './merge.js';
import { type Methods, methodsUnder } from './methods.js';
import { remembered } from './remembered.js';
import { findSquashedParents, type SquashedParent } from './squashed.js';

/** What `update` would make of a change, before the checkers have had their say. */
export interface Outlook {
  squashedParent?: SquashedParent;
  /** Set where it resolves every conflict with the base: by `merge=union` alone, or with more. */
  resolvedBy?: 'union' | 'more';
  /** Those of its conflicts that are left, where that was tried. */
  realConflicts?: string[];
}

export interface Foresight {
  outlookOf(change: ChangeForecast): Outlook;
  /** The paths in a pair's `conflicts` that `update` can merge. */
  resolvesOf(pair: PairForecast): string[];
}

interface Ground {
  git: Git;
  /** Names the repository and the base in the cache. */
  name: string;
  base: string;
  config: Config;
  /** Every branch's tip. */
  others: readonly string[];
  cacheFolder?: string;
}

interface Meeting {
  path: string;
  methods: Methods;
  shas: [string, string];
}

function asBytes(path: string): string {
  return Buffer.from(path).toString(BYTES);
}

async function outlooksOf(
  workspace: Workspace,
  ground: Ground,
  changes: ChangeForecast[],
): Promise<[string, Outlook][]> {
  const { base, config, others } = ground;
  const methodsOf = methodsUnder(config);
  // The attributes are read once, so that a change with a conflict in code costs no merge.
  const conflicts = changes.flatMap(({ baseConflicts }) => baseConflicts.map(asBytes));
  const [parents, marked] = await Promise.all([
    findSquashedParents(workspace, base, changes, others),
    unionPaths(workspace, base, new Set(conflicts)),
  ]);
  async function outlookOf({ sha, baseConflicts, mergesCleanly }: ChangeForecast): Promise<Outlook> {
    const squashedParent = parents.get(sha);
    const mayResolve = !mergesCleanly && baseConflicts.every((path) => marked.has(asBytes(path)) || methodsOf(path));
    if (!squashedParent && !mayResolve) return {};
    const rules = { config, parent: squashedParent ?? null };
    const merge = await judgeMerge(workspace, { name: sha, sha }, { name: base, sha: base }, rules);
    if (merge.kind === 'conflicts') return { squashedParent, realConflicts: merge.conflicts.map(({ path }) => path) };
    if (merge.kind !== 'merged') return { squashedParent };
    const takesMore = merge.ownCommitsOnly || merge.resolved.some(({ by }) => by !== 'union');
    return { squashedParent, resolvedBy: takesMore ? 'more' : 'union' };
  }
  return pMap(changes, async (change): Promise<[string, Outlook]> => [change.sha, await outlookOf(change)], {
    concurrency: 4,
  });
}

/** Each file as it is in a tree, and empty where it is no file there. */
async function readFiles(git: Git, names: readonly string[]): Promise<Map<string, Buffer>> {
  const { stdout } = await git.run(['cat-file', '--batch=%(objecttype) %(objectsize)', '-z'], {
    input: names.map((name) => `${name}\0`).join(''),
  });
  let at = 0;
  return new Map(
    names.map((name) => {
      const header = /^(\w+) (\d+)\n/.exec(stdout.toString(BYTES, at, at + 40));
      const start = at + (header?.[0].length ?? 0);
      at = header ? start + Number(header[2]) + 1 : at + Buffer.byteLength(`${name} missing\n`);
      return [name, header?.[1] === 'blob' ? stdout.subarray(start, at - 1) : Buffer.alloc(0)];
    }),
  );
}

/** Compares the two files as each change would leave them in the base. */
async function canMerge(workspace: Workspace, base: string, meetings: readonly Meeting[]): Promise<boolean[]> {
  const { canMergeFile } = await import('./files.js');
  const merges = await mergeAll(workspace, unique(meetings.flatMap(({ shas }) => shas)), (sha) => [base, sha]);
  const trees = new Map(merges.map(([sha, { tree }]) => [sha, tree]));
  const namesOf = ({ path, shas }: Meeting): string[] =>
    [base, ...shas.map((sha) => trees.get(sha))].map((tree) => `${tree}:${path}`);
  const files = await readFiles(workspace.git, unique(meetings.flatMap(namesOf)));
  const answers: boolean[] = [];
  for (const meeting of meetings) {
    const [ancestor, a, b] = namesOf(meeting).map((name) => files.get(name));
    const sides = ancestor && a?.length && b?.length && { ancestor, branch: a, base: b };
    answers.push(!!sides && (await canMergeFile(workspace.git, meeting.methods, sides)));
  }
  return answers;
}

/** Which of a forecast's conflicts need nobody. It starts before the pairs are known. `git`'s repository is only read. */
export async function foresee(
  ground: Ground,
  changes: readonly ChangeForecast[],
  pairs: Promise<readonly PairForecast[]>,
): Promise<Foresight> {
  const { git, name, base, config, others, cacheFolder } = ground;
  const open = new Map(changes.filter(({ landed }) => !landed).map((change) => [change.sha, change]));
  const rules = JSON.stringify(config.update.keepBoth);
  const states = new Map(
    changes.map(({ sha }) => [sha, sha256(rules + lastRelevantBase(git, name, base, sha), 24) + sha]),
  );
  const stateOf = (sha: string): string => answered(states.get(sha));
  const outlooks = await remembered(cacheFolder, `changes ${name}`, [...open.keys()].map(stateOf), async (missing) => {
    const asked = missing.map((key) => answered(open.get(key.slice(-base.length))));
    const tips = [...others, ...changes.map(({ sha }) => sha)];
    const found = await withWorkspace(git, (workspace) => outlooksOf(workspace, { ...ground, others: tips }, asked));
    return found.map(([sha, outlook]): [string, Outlook] => [stateOf(sha), outlook]);
  });
  const outlookOf = ({ sha }: Pick<ChangeForecast, 'sha'>): Outlook => outlooks.get(stateOf(sha)) ?? {};

  const shaOf = new Map(changes.map(({ ref, sha }) => [ref, sha]));
  const methodsOf = methodsUnder(config);
  const shasOf = ({ a, b }: PairForecast): [string, string] => [answered(shaOf.get(a)), answered(shaOf.get(b))];
  const keyOf = (pair: PairForecast, path: string): string => sha256(shasOf(pair).map(stateOf).join() + path, 24);
  const meetings = new Map<string, Meeting>();
  for (const pair of await pairs) {
    for (const path of pair.conflicts) {
      const methods = pair.unionResolves.includes(path) ? undefined : methodsOf(path);
      if (methods) meetings.set(keyOf(pair, path), { path, methods, shas: shasOf(pair) });
    }
  }
  const merges = await remembered(cacheFolder, `pairs ${name}`, [...meetings.keys()], async (keys) => {
    const asked = keys.map((key) => answered(meetings.get(key)));
    const answers = await withWorkspace(git, (workspace) => canMerge(workspace, base, asked));
    return keys.map((key, at): [string, boolean] => [key, answered(answers[at])]);
  });
  return {
    outlookOf,
    resolvesOf: (pair) =>
      pair.conflicts.filter(
        (path) =>
          pair.unionResolves.includes(path) ||
          shasOf(pair).some((sha) => outlookOf({ sha }).squashedParent?.inherited.includes(path)) ||
          (merges.size > 0 && merges.get(keyOf(pair, path))),
      ),
  };
}
