import { z } from 'zod';
import { defineTool, limit, maybeText, problems, pull, READS, text, texts, words } from './tool.js';

const change = z.object({
  ref: text,
  base: text,
  pull,
  team: maybeText,
  teams: texts,
  files: texts,
  outOfLane: texts,
  baseConflicts: texts,
  mergesCleanly: z.boolean(),
  landed: z.boolean(),
});

const pair = z.object({
  a: text,
  b: text,
  crossTeam: z.boolean(),
  shared: texts,
  conflicts: texts,
  undecided: texts.describe('Cannot be judged until one side is updated from the base'),
  unionResolves: texts.describe('Conflicts that a local merge clears'),
  contains: maybeText,
});

export const scan = defineTool({
  name: 'scan',
  title: 'Forecast conflicts',
  description:
    'Call before you open a pull request. Finds committed work that is out of lane, forecasts which open changes will conflict, and gives a landing order. The most urgent come first.',
  annotations: READS,
  input: z.strictObject({
    repo: words.optional().describe("OWNER/NAME: scan its pull requests on GitHub, not this clone's branches"),
    base: words.optional().describe('The branch that changes land on (default: the default branch)'),
    branches: z.array(words).min(1).optional().describe('Only branches that match these globs; "!glob" leaves out'),
    limit,
  }),
  output: z.object({
    repository: text,
    base: text,
    changes: z.array(change),
    pairs: z.array(pair),
    pathlessConflicts: z
      .array(pair.pick({ a: true, b: true, crossTeam: true }))
      .describe('Pairs that conflict in no one file: one splits a folder, and the other adds to it'),
    landingOrder: texts,
    problems,
  }),
  async run({ repo, base, branches }, { home, signal, onNote, onProgress }) {
    function step(message: string): void {
      signal.throwIfAborted();
      onProgress(message);
    }
    step('Reading the repository');
    const [{ askScan }, { rank, workFirst }] = await Promise.all([
      import('../../../engine/queries/scan.js'),
      import('../../../analysis/changes/pairs.js'),
    ]);
    const result = await askScan(home, { repo, base, branches, onNote, onProgress: step });
    if (branches && result.changes.length === 0) onNote(`No change matches ${branches.join(' ')}.`);
    const { conflicts, outOfLane, behind, pairs } = rank(result);
    const changes = new Set([
      ...conflicts.flatMap(({ first, second }) => [first, second]),
      ...outOfLane,
      ...behind,
      ...result.changes.filter(({ landed }) => !landed),
      ...result.changes,
    ]);
    return {
      ...result,
      changes: Array.from(changes, (each) => ({ ...each, files: workFirst(each.files) })),
      pairs: pairs.map(({ pair: each }) => ({
        ...each,
        conflicts: workFirst(each.conflicts),
        shared: workFirst(each.shared),
      })),
    };
  },
});
