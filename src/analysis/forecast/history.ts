import type { Git } from '../../platform/git/git.js';
import { readParents } from '../../platform/git/objects.js';
import { unique } from '../../util/collections.js';
import { answered, inBatches } from './batches.js';
import type { Workspace } from './workspace.js';

/** Keeps the command line under the 32,767 characters that Windows allows. */
const RANGES_PER_PROCESS = 200;

/** The merge bases of each range `A...B`. The first is the one that `git diff` takes; none means unrelated. */
export async function mergeBasesOfRanges(git: Git, ranges: readonly string[]): Promise<Map<string, string[]>> {
  const answers = await inBatches(unique(ranges), RANGES_PER_PROCESS, async (batch) => {
    // A range is printed as its two ends, then each merge base after a caret.
    const printed = await git.text(['rev-parse', ...batch, '--']);
    return [...printed.matchAll(/^\w+\n\w+\n((?:\^\w+\n)*)/gm)].map(([, bases]) => bases?.match(/\w+/g) ?? []);
  });
  return new Map(answers);
}

/** Each head's merge bases with the base. */
export async function mergeBases(
  workspace: Workspace,
  base: string,
  heads: readonly string[],
): Promise<Map<string, string[]>> {
  const rangeOf = (head: string): string => `${base}...${head}`;
  const found = await mergeBasesOfRanges(workspace.git, heads.map(rangeOf));
  return new Map(heads.map((head) => [head, answered(found.get(rangeOf(head)))]));
}

export interface Lineage {
  /** Its oldest commits that the base lacks. Two heads share such commits exactly when they share a root. */
  roots: string[];
  /** The heads among its commits, itself included. */
  heads: Set<string>;
}

export async function lineages(
  workspace: Workspace,
  base: string,
  heads: readonly string[],
): Promise<Map<string, Lineage>> {
  const parentsOf = await readParents(workspace.git, [`^${base}`, ...heads]);
  const isHead = new Set(heads);

  function trace(head: string): Lineage {
    const lineage: Lineage = { roots: [], heads: new Set() };
    const commits = new Set([head]);
    for (const commit of commits) {
      const parents = (parentsOf.get(commit) ?? []).filter((parent) => parentsOf.has(parent));
      if (parents.length === 0) lineage.roots.push(commit);
      if (isHead.has(commit)) lineage.heads.add(commit);
      for (const parent of parents) commits.add(parent);
    }
    return lineage;
  }
  return new Map(heads.map((head) => [head, trace(head)]));
}
