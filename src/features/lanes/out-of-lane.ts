import { outOfLane } from '../../analysis/findings/lanes.js';
import { Lanes } from '../../analysis/lanes/lanes.js';
import type { Violation } from '../../analysis/lanes/violation.js';
import type { Item } from '../../platform/forge/model.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';

/** The pull request, with its paths that are out of lane and have no consent. `undefined` while that is not known. */
export function outOfLaneIn(
  { number }: Item,
  { pulls, assessment, settings }: Snapshot,
): { pull: OpenPull; violations: Violation[] } | undefined {
  const pull = pulls.find((each) => each.number === number);
  if (!pull || assessment.known.get(pull.change)?.unjudged) return undefined;
  const lanes = new Lanes(settings);
  const paths = assessment.about(pull.change).find(({ detector }) => detector === outOfLane)?.paths ?? [];
  return { pull, violations: paths.map((path) => lanes.violationOn(path)) };
}
