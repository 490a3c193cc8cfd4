import { groupBy } from '../../util/collections.js';
import { withChecking } from '../breakages/search/checking.js';
import { BreakageSearch } from '../breakages/search/search.js';
import type { CheckingOptions } from '../breakages/search/types.js';
import type { Change } from '../changes/types.js';
import { type Assessment, assess } from './assessment.js';
import { type Examination, withBreakages } from './examine.js';

export interface DeepOptions extends Omit<CheckingOptions, 'cacheFolder'> {
  /** The pull requests from forks on which `verify` may run. */
  forks?: readonly number[];
}

function queuesOf({ changes, placeOf }: Assessment): Change[][] {
  const queued = changes.filter((change) => placeOf(change) !== undefined);
  queued.sort((a, b) => (placeOf(a) ?? 0) - (placeOf(b) ?? 0));
  return [...groupBy(queued, ({ base }) => base).values()];
}

/** An assessment with breakages, whose queue has been checked merged as a whole. `conclude` stands in for `assess`. */
export function assessDeeply(
  examination: Examination,
  options: DeepOptions,
  conclude: (examination: Examination) => Promise<Assessment> = assess,
): Promise<Assessment & { ranOutOfTime: boolean }> {
  const { git, scan, tips, cacheFolder } = examination;
  return withChecking(git, scan.repository, { ...options, cacheFolder }, async (checking) => {
    const search = new BreakageSearch(checking, scan);
    await search.searchAll(tips, options.forks);
    for (let latest = examination; ; ) {
      latest = await withBreakages(latest, search.report());
      const assessment = await conclude(latest);
      // A change that is not in the queue may have been hiding an error of those that are.
      let settled = true;
      for (const queue of queuesOf(assessment)) if (await search.checkTogether(queue)) settled = false;
      if (settled) return { ...assessment, ranOutOfTime: checking.ranOutOfTime };
    }
  });
}
