import type { Change } from '../changes/types.js';
import type { Finding, Readiness } from './finding.js';

/** Of the changes that collide, the newest that the queue leaves out. None, if all can land in its order. */
export function sideToAdapt({ changes }: Finding, readiness: Readiness): Change | undefined {
  const left = changes.filter((change) => readiness.placeOf(change) === undefined);
  return left.sort((a, b) => (a.pull?.number ?? 0) - (b.pull?.number ?? 0)).at(-1);
}
