import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { basename, join } from 'node:path';
import type { ScanResult } from '../src/analysis/assessment/json.js';
import { Git } from '../src/platform/git/git.js';
import { withScratchFolder } from '../src/util/scratch.js';
import { merge } from '../test/analysis/forecast/reference.js';
import { buildMonorepo } from './monorepo.js';
import { timedScan } from './timed-scan.js';

/** `forecast [--no-baseline] [BUNDLE...]`: a cold scan against one git process for each merge. */
export async function run(args: string[]): Promise<void> {
  const bundles = args.filter((argument) => argument !== '--no-baseline');
  for (const bundle of bundles.length > 0 ? bundles : [undefined]) {
    await withScratchFolder(async (folder) => {
      const repository = join(folder, 'repository.git');
      if (bundle) execFileSync('git', ['clone', '--quiet', '--mirror', '--', bundle, repository]);
      else buildMonorepo(repository, 300);
      const colds = [1, 2, 3].map((turn) => timedScan(repository, join(folder, `cache-${turn}`)));
      const [, cold] = colds.toSorted((a, b) => a.seconds - b.seconds);
      if (!cold) return;
      const warm = timedScan(repository, join(folder, 'cache-1'));
      deepStrictEqual(warm.result, cold.result);
      const { changes, pairs } = cold.result;
      console.log(`${bundle ? basename(bundle) : 'monorepo'}: ${changes.length} branches, ${pairs.length} pairs`);
      console.log(`  cold scan ${cold.seconds.toFixed(2)} s (median of 3), unchanged ${warm.seconds.toFixed(2)} s`);
      if (args.includes('--no-baseline')) return;
      const start = performance.now();
      const expected = await baseline(repository, cold.result);
      const seconds = (performance.now() - start) / 1000;
      const sharing = pairs.filter((pair) => pair.shared.length > 0);
      deepStrictEqual(new Map(sharing.map(({ a, b, conflicts }) => [`${a} ${b}`, conflicts.toSorted()])), expected);
      console.log(
        `  baseline ${seconds.toFixed(2)} s, same answer: ${(seconds / cold.seconds).toFixed(1)} times faster`,
      );
    });
  }
}

/** The conflicts of each pair that shares a file, merged in both orders. */
async function baseline(repository: string, { baseSha, changes }: ScanResult): Promise<Map<string, string[]>> {
  const isolated = new Git(repository).isolated();
  const baseTree = await isolated.text(['rev-parse', `${baseSha}^{tree}`]);
  const open = [];
  for (const { ref, sha } of changes) {
    const { tree, conflicts: behind } = merge(repository, baseSha, sha);
    if (tree === baseTree && behind.length === 0) continue;
    const landing = await isolated.text(['commit-tree', tree, '-p', baseSha, '-p', sha, '-m', 'Land']);
    const files = await isolated.fields(['diff', '--name-only', '--no-renames', '-z', `${baseSha}...${sha}`]);
    open.push({ ref, sha, behind, landing, files });
  }
  const conflicts = new Map<string, string[]>();
  for (const [index, a] of open.entries()) {
    for (const b of open.slice(index + 1).filter(({ files }) => files.some((path) => a.files.includes(path)))) {
      const paths = new Set<string>(
        [merge(repository, a.landing, b.sha), merge(repository, b.landing, a.sha)].flatMap((it) => it.conflicts),
      );
      const own = [...paths].filter((path) => !a.behind.includes(path) && !b.behind.includes(path));
      conflicts.set(`${a.ref} ${b.ref}`, own.toSorted());
    }
  }
  return conflicts;
}
