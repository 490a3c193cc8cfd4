import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { ScanResult } from '../src/analysis/assessment/result.js';
import { withScratchFolder } from '../src/util/scratch.js';
import { batchedMerges } from '../test/analysis/forecast/batched.js';
import { percentile, wholeNumber } from './figures.js';
import { buildMonorepo } from './monorepo.js';
import { type Cost, measure, timedScan } from './timed-scan.js';

const BASE_COMMITS = 3;

/** `forecast [--sample PAIRS] [REPOSITORY...]`: `scan` against batched `git merge-tree`, as a table in Markdown. */
export async function run(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { sample: { type: 'string' } } });
  const sample = values.sample === undefined ? Infinity : wholeNumber('sample', values.sample, 1, 1e9);
  console.log(
    '| Repository | Open branches | Pairs | Batched git | Cold | After a commit to the base | Nothing changed |',
  );
  console.log('|---|---|---|---|---|---|---|');
  for (const source of positionals.length > 0 ? positionals : [undefined]) {
    await withScratchFolder(async (folder) => {
      const repository = join(folder, 'repository.git');
      if (source) execFileSync('git', ['clone', '--quiet', '--mirror', '--shared', '--', resolve(source), repository]);
      else buildMonorepo(repository, 300);
      console.log(`| ${[source ?? 'Generated monorepo', ...compare(repository, folder, sample)].join(' | ')} |`);
    });
  }
}

function compare(repository: string, folder: string, sample: number): string[] {
  const cold = timedScan(repository, join(folder, 'cold'));
  const unchanged = timedScan(repository, join(folder, 'cold'));
  const moved = replayBase(repository, join(folder, 'moved'));
  for (const again of [unchanged, ...moved.slice(-1)]) deepStrictEqual(again.result, cold.result);
  const git = baseline(repository, cold.result, sample);

  const time = ({ seconds, cpuSeconds }: Cost): string => `${seconds.toFixed(1)} s (${cpuSeconds.toFixed(1)} CPU)`;
  const gain = (cost?: Cost): string => (cost ? `${time(cost)}, ${(git.seconds / cost.seconds).toFixed(1)}×` : '');
  const median = percentile(
    moved.map(({ seconds }) => seconds),
    0.5,
  );
  const { changes, pairs } = cold.result;
  return [
    changes.filter(({ landed }) => !landed).length.toLocaleString('en-US'),
    pairs.length.toLocaleString('en-US'),
    `${pairs.length > sample ? 'about ' : ''}${time(git)}`,
    gain(cold),
    gain(moved.find(({ seconds }) => seconds === median)),
    time(unchanged),
  ];
}

/** Winds the default branch back, and scans again after each of its last commits. */
function replayBase(repository: string, cache: string): ReturnType<typeof timedScan>[] {
  const git = (...args: string[]): string => execFileSync('git', ['-C', repository, ...args], { encoding: 'utf8' });
  const commits = git('rev-list', '--first-parent', '--reverse', `-${BASE_COMMITS + 1}`, 'HEAD');
  const scans = (commits.match(/\w+/g) ?? []).map((commit) => {
    git('update-ref', 'HEAD', commit);
    return timedScan(repository, cache);
  });
  return scans.slice(1);
}

/** It is told which branches are open and which pairs to merge, and finds no landing order. It must agree with the scan. */
function baseline(repository: string, { baseSha, changes, pairs }: ScanResult, sample: number): Cost {
  const open = changes.filter(({ landed }) => !landed);
  const stride = Math.max(1, Math.ceil(pairs.length / sample));
  const chosen = pairs.filter((_, index) => index % stride === 0);
  const landing = measure(() => batchedMerges(repository, baseSha, open));
  const pairing = measure(() => landing.result.conflictsOf(chosen));
  deepStrictEqual(
    open.map(({ baseConflicts }) => baseConflicts.toSorted()),
    landing.result.merges.map(({ conflicts }) => conflicts),
  );
  deepStrictEqual(
    chosen.map(({ conflicts }) => conflicts.toSorted()),
    pairing.result,
  );
  const scale = pairs.length / Math.max(1, chosen.length);
  return {
    seconds: landing.seconds + pairing.seconds * scale,
    cpuSeconds: landing.cpuSeconds + pairing.cpuSeconds * scale,
  };
}
