import { join } from 'node:path';
import { MEGABYTE } from '../src/util/limits.js';
import { withScratchFolder } from '../src/util/scratch.js';
import { buildMonorepo } from './monorepo.js';
import { timedScan } from './timed-scan.js';

/** `scale [BRANCHES...]`: a cold scan's time and peak memory for each pair that it reports. */
export async function run(args: string[]): Promise<void> {
  for (const branches of args.length > 0 ? args.map(Number) : [300, 3000]) {
    await withScratchFolder(async (folder) => {
      const repository = join(folder, 'repository.git');
      buildMonorepo(repository, branches);
      const { result, seconds, peakBytes } = timedScan(repository, join(folder, 'cache'));
      const pairs = result.pairs.length;
      const total = `${seconds.toFixed(1)} s, ${(peakBytes / MEGABYTE).toFixed(0)} MB`;
      const each = `${((seconds * 1e6) / pairs).toFixed(0)} µs and ${(peakBytes / pairs / 1024).toFixed(1)} KB a pair`;
      console.log(`${branches} branches, ${pairs} pairs: ${total}; ${each}`);
    });
  }
}
