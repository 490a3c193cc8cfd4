/** `npm run bench -- landing [--agents N] [--changes N] [--faults PERCENT]`: `land` beside a first-in-first-out queue. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Fleet, failsTests, repeatsMigration, TESTS, type Work } from '../test/simulation/landing-work.js';
import { git } from '../test/support/repository.js';
import { show, wholeNumber } from './figures.js';
import { CLI } from './startup.js';

type Queue = (origin: string, fleet: Fleet, works: readonly Work[]) => { landed: number; runs: number };

/** One run for each change that merges. It is given the lane check for nothing, and tests that catch every breakage. */
const firstInFirstOut: Queue = (origin, fleet, works) => {
  const spent = { landed: 0, runs: 0 };
  for (const work of works) {
    const tree = work.kind === 'stray' ? undefined : fleet.mergedTree(work);
    if (!tree) continue;
    spent.runs++;
    const files = fleet.filesAt(tree);
    if (failsTests(files) || repeatsMigration(files)) continue;
    spent.landed++;
    const commit = git(origin, 'commit-tree', '-m', 'Merge', '-p', 'main', '-p', work.sha, tree);
    git(origin, 'update-ref', 'refs/heads/main', commit);
  }
  return spent;
};

const land: Queue = (origin) => {
  const args = [CLI, '-C', origin, 'land', '--all', '--apply', '--json', '--verify', TESTS];
  const env = { PATH: process.env['PATH'], HOME: join(origin, '..') };
  const output = execFileSync(process.execPath, args, { env, encoding: 'utf8', stdio: 'pipe' });
  const { changes, verifyRuns } = JSON.parse(output) as { changes: { done: boolean }[]; verifyRuns: number };
  return { landed: changes.filter(({ done }) => done).length, runs: verifyRuns };
};

export async function run(args: string[]): Promise<void> {
  const option = (fallback: string) => ({ type: 'string', default: fallback }) as const;
  const { values } = parseArgs({
    args,
    options: { agents: option('12'), changes: option('200'), faults: option('10') },
  });
  const agents = wholeNumber('agents', values.agents, 1, 999);
  const changes = wholeNumber('changes', values.changes, 1, 999);
  const faults = wholeNumber('faults', values.faults, 0, 100);
  const folder = mkdtempSync(join(tmpdir(), 'tower-bench-'));
  try {
    for (const [name, queue] of Object.entries({ 'First in, first out': firstInFirstOut, land })) {
      const origin = join(folder, name);
      mkdirSync(origin);
      const fleet = new Fleet(origin, '1', faults / 100);
      const total = { landed: 0, runs: 0 };
      while (fleet.works.length < changes) {
        const works = Array.from({ length: Math.min(agents, changes - fleet.works.length) }, () => fleet.propose());
        const { landed, runs } = queue(origin, fleet, works);
        total.landed += landed;
        total.runs += runs;
        fleet.close(works);
      }
      show(name, `${total.landed} of ${changes} changes landed, in ${total.runs} runs of the tests`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
