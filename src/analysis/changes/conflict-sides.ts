import { join } from 'node:path';
import { type Git, inputOf } from '../../platform/git/git.js';
import { groupBy, unique } from '../../util/collections.js';
import { DiskCache } from '../../util/disk-cache.js';
import { MEGABYTE } from '../../util/limits.js';
import { answered, inBatches } from '../forecast/batches.js';
import { conflictLinesOfEach, locate } from '../forecast/conflict-lines.js';
import { mergeBasesOfRanges } from '../forecast/history.js';
import type { LineRange } from '../forecast/types.js';
import { type Workspace, withWorkspace } from '../forecast/workspace.js';

/** A path in which two commits conflict on their way into `base`. */
export interface FileQuestion {
  base: string;
  commits: [string, string];
  path: string;
}

/** One commit's version of the file. It has no ranges where the conflict is not a matter of lines. */
export interface Side {
  blob: string | null;
  ranges: LineRange[];
}

export type Sides = [Side, Side];
type Versions = [ancestor: string, first: string, second: string];

const LARGEST_FILE = 2 * MEGABYTE;
const FILES_PER_MERGE = 100;

async function mergeBases(git: Git, questions: readonly FileQuestion[]): Promise<(string | undefined)[]> {
  const ranges = questions.map(({ commits }) => commits.join('...'));
  const found = await mergeBasesOfRanges(git, ranges);
  return ranges.map((range) => found.get(range)?.at(-1));
}

/** The blob of each `COMMIT:PATH` that is a file of a size that people edit. */
async function blobsNamed(git: Git, names: readonly string[]): Promise<Map<string, string>> {
  const asked = unique(names).filter((name) => !/[\n\r]/.test(name));
  const answers = await git.lines(['cat-file', '--batch-check'], { input: inputOf(asked) });
  return new Map(
    asked.flatMap((name, index) => {
      const [, id, bytes] = /^(\w+) blob (\d+)$/.exec(answers[index] ?? '') ?? [];
      return id && Number(bytes) <= LARGEST_FILE ? [[name, id]] : [];
    }),
  );
}

/** Lays the files out in made-up commits, so that one merge marks the conflicts of them all. */
async function mergeFiles(workspace: Workspace, files: readonly Versions[]): Promise<LineRange[][][]> {
  const treeOf = (version: 0 | 1 | 2): string => workspace.numberedTree(files.map((file) => file[version]));
  const ancestor = workspace.commit(treeOf(0));
  const commits = { ours: workspace.commit(treeOf(1), [ancestor]), theirs: workspace.commit(treeOf(2), [ancestor]) };
  const names = files.map((_, index) => String(index).padStart(8, '0'));
  const sides = (['ours', 'theirs'] as const).map((mine) => {
    const found = new Map(names.map((name): [string, LineRange[]] => [name, []]));
    return { ...commits, mine, own: commits[mine], found };
  });
  await locate(workspace, sides);
  return names.map((name) => sides.map(({ found }) => found.get(name) ?? []));
}

async function mergeTrees(
  git: Git,
  files: readonly { base: string; mine: string; other: string; path: string; side: Side }[],
): Promise<void> {
  await inBatches([...groupBy(files, ({ mine, other }) => mine + other).values()], FILES_PER_MERGE, async (pairs) => {
    const asked = pairs.map((pair) => ({ ...answered(pair[0]), paths: pair.map(({ path }) => path) }));
    const lines = await conflictLinesOfEach(git, asked);
    for (const [at, pair] of pairs.entries())
      for (const { side, path } of pair) side.ranges = lines[at]?.get(path) ?? [];
    return pairs;
  });
}

async function findSides(git: Git, questions: readonly FileQuestion[]): Promise<Sides[]> {
  const ancestors = await mergeBases(git.isolated(), questions);
  const names = questions.map(({ commits, path }, at) => [ancestors[at], ...commits].map((sha) => `${sha}:${path}`));
  const blobs = await blobsNamed(git.isolated(), names.flat());
  const files = names.map((versions) => versions.map((name) => blobs.get(name)));
  const merged = await withWorkspace(git, async (workspace) => {
    const distinct = new Map<string, Versions>();
    for (const file of files) {
      const [ancestor = workspace.write('blob', ''), first, second] = file;
      if (first && second) distinct.set(file.join(), [ancestor, first, second]);
    }
    const merge = (keys: string[]): Promise<LineRange[][][]> =>
      mergeFiles(
        workspace,
        keys.map((key) => answered(distinct.get(key))),
      );
    return new Map(await inBatches([...distinct.keys()], FILES_PER_MERGE, merge));
  });
  const answers = files.map((file): Sides => {
    const [first = [], second = []] = merged.get(file.join()) ?? [];
    return [
      { blob: file[1] ?? null, ranges: first },
      { blob: file[2] ?? null, ranges: second },
    ];
  });
  // A side may have moved the file, or undone what the base did to it. Only a merge of the whole trees shows that.
  const unexplained = questions.flatMap(({ base, commits, path }, at) => {
    const [ancestor, first, second] = answered(files[at]);
    const sides = answered(answers[at]);
    const isDeleted = !!ancestor && !(first && second);
    if (isDeleted || sides.some(({ ranges }) => ranges.length > 0)) return [];
    return sides.flatMap((side, own) =>
      side.blob ? { base, path, side, mine: answered(commits[own]), other: answered(commits[1 - own]) } : [],
    );
  });
  await mergeTrees(git, unexplained);
  return answers;
}

/**
 * Where each file conflicts, in both versions of it. As a rule only the files are merged, so the cost does
 * not grow with how far behind the commits are, and what is remembered outlasts a commit to the base.
 */
export async function conflictSides(
  git: Git,
  questions: readonly FileQuestion[],
  cache: { folder: string | undefined; group: string },
): Promise<Sides[]> {
  if (questions.length === 0) return [];
  if (cache.folder === undefined) return findSides(git, questions);
  const keyOf = ({ commits, path }: FileQuestion): string => `${commits.join('')}${path}`;
  const byKey = new Map(questions.map((question) => [keyOf(question), question]));
  const disk = new DiskCache<Sides>({ folder: join(cache.folder, 'conflict-sides'), version: 1, maxGroups: 512 });
  const found = await disk.remember(cache.group, [...byKey.keys()], async (missing) => {
    const answers = await findSides(
      git,
      missing.map((key) => answered(byKey.get(key))),
    );
    return missing.map((key, index) => [key, answered(answers[index])]);
  });
  return questions.map((question) => answered(found.get(keyOf(question))));
}
