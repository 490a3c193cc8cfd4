import { join } from 'node:path';
import type { Git } from '../../platform/git/git.js';
import { DiskCache } from '../../util/disk-cache.js';
import { answered } from './batches.js';
import { conflictLines, type LinesQuestion } from './conflict-lines.js';
import { cacheGroup } from './memory.js';
import type { LineRange } from './types.js';

type Lines = [path: string, ranges: LineRange[]][];

/** So that git is asked for its version once a run, not once a change. */
const groups = new WeakMap<Git, Promise<string | undefined>>();

/** `conflictLines`, remembered by commit ids. */
export async function rememberedLines(
  git: Git,
  mine: string,
  questions: readonly LinesQuestion[],
  cacheFolder?: string,
): Promise<Map<string, LineRange[]>[]> {
  if (questions.length === 0) return [];
  const keys = questions.map(({ base, other, paths }) => JSON.stringify([base, other, paths]));
  async function compute(missing: readonly string[]): Promise<Map<string, Lines>> {
    const asked = missing.map((key) => answered(questions[keys.indexOf(key)]));
    const answers = await conflictLines(git, mine, asked);
    return new Map(missing.map((key, index) => [key, [...answered(answers[index])]]));
  }
  async function recall(folder: string): Promise<Map<string, Lines>> {
    if (!groups.has(git)) groups.set(git, cacheGroup(git));
    const group = await groups.get(git);
    if (group === undefined) return compute(keys);
    const cache = new DiskCache<Lines>({ folder: join(folder, 'conflict-lines'), version: 1, maxGroups: 2000 });
    return cache.remember(group + mine, keys, compute);
  }
  const found = await (cacheFolder === undefined ? compute(keys) : recall(cacheFolder));
  return keys.map((key) => new Map(answered(found.get(key))));
}
