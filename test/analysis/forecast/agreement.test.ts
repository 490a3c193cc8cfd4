import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conflictingVersions } from '../../../src/analysis/forecast/file-merges.js';
import { forecast } from '../../../src/analysis/forecast/forecast.js';
import { Trials } from '../../../src/analysis/forecast/trials.js';
import { withWorkspace } from '../../../src/analysis/forecast/workspace.js';
import { git } from '../../support/repository.js';
import { History } from './history.js';
import { randomHistory } from './random-history.js';
import { GitCrash, referenceForecast, replay } from './reference.js';
import { SITUATIONS, situationsIn } from './situations.js';

/** For a longer search after changing the engine: FORECAST_RUNS=1000 FORECAST_SEED=2. */
const numRuns = Number(process.env.FORECAST_RUNS ?? 50);
const seed = Number(process.env.FORECAST_SEED ?? 1);

test(
  'equals brute force on random histories, and the landing order replays cleanly',
  async () => {
    const drawn = new Set<string>();
    const property = fc.asyncProperty(randomHistory, async (history) => {
      const repository = history.build();
      const { folder, base, heads } = repository;
      try {
        const expected = referenceForecast(folder, base, heads);
        const result = await forecast(repository.git, base, heads);
        expect(result).toMatchObject(expected);

        const tip = replay(folder, base, result.landingOrder.map(repository.sha));
        expect(tip).toBeDefined();
        const leftOut = result.changes.filter(({ ref, landed }) => !landed && !result.landingOrder.includes(ref));
        const couldFollow = leftOut.filter(
          ({ sha }) => replay(folder, tip ?? '', [sha]) && replay(folder, base, [sha]),
        );
        expect(couldFollow).toEqual([]);
        for (const situation of situationsIn(history, folder, expected.pairs)) drawn.add(situation);
      } catch (error) {
        fc.pre(!(error instanceof GitCrash));
        throw error;
      }
    });
    await fc.assert(property, { seed, numRuns, endOnFailure: true, maxSkipsPerRun: 1 });
    expect(SITUATIONS.filter((situation) => !drawn.has(situation))).toEqual([]);
  },
  180_000 + numRuns * 2000,
);

test('judges files as git does, with repeated lines, CRLF, binaries and no final newline', async () => {
  const line = fc.constantFrom('a\n', 'a\n', 'b\n', 'b\n', '\n', '  c\n', 'a\r\n', '@@ -1 +1 @@\n', 'diff\n');
  const splice = fc.tuple(fc.nat(14), fc.nat(2), fc.array(line, { maxLength: 2 }));
  const splices = fc.array(splice, { minLength: 1, maxLength: 2 });
  const ending = fc.constantFrom('', '', '', '', '', '', '', '', 'a', '\0');
  const file = fc.tuple(fc.array(line, { maxLength: 14, size: 'max' }), splices, splices, ending, ending);
  const files = fc.sample(fc.noBias(file), { seed, numRuns: numRuns * 40 }).map(([text, ours, theirs, end, newEnd]) => {
    function edited(edits: typeof ours) {
      return edits.reduce((result, [at, count, added]) => result.toSpliced(at, count, ...added), text).join('');
    }
    return { ancestor: text.join('') + end, ours: edited(ours) + end, theirs: edited(theirs) + newEnd };
  });
  function side(name: 'ancestor' | 'ours' | 'theirs') {
    return Object.fromEntries(files.map((versions, index) => [index, versions[name]]));
  }
  const history = new History().commit('main', side('ancestor'));
  const repository = history.commit('ours', side('ours')).commit('theirs', side('theirs')).build();
  function blobs(ref: string) {
    return git(repository.folder, 'ls-tree', '--format=%(objectname)', ref).split('\n');
  }
  const [ours, theirs, paths] = [blobs('ours'), blobs('theirs'), Object.keys(files).toSorted()];
  const versions = blobs('main').map((ancestor, index) => ({
    path: paths[index],
    ancestor,
    ours: ours[index] ?? '',
    theirs: theirs[index] ?? '',
  }));

  const found = await withWorkspace(repository.git, (workspace) =>
    conflictingVersions(new Trials(workspace, ''), versions),
  );

  const [expected] = referenceForecast(repository.folder, repository.sha('ours'), [
    { ref: 'theirs', sha: repository.sha('theirs') },
  ]).changes;
  expect(found.map(({ path }) => path)).toEqual(expected?.baseConflicts);
  expect(found.length).toBeGreaterThan(files.length / 10);
  expect(found.length).toBeLessThan(files.length * 0.9);
});
