import { mergedBase, mergedParentOf } from '../../analysis/findings/stacks.js';
import { numbered } from '../../platform/forge/numbers.js';
import type { Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';

/** GitHub moves a pull request to its merged parent's base only when the parent's branch is deleted on GitHub. */
export const retargeting: Capability = {
  name: 'retargeting',
  phase: 'upkeep',
  async advise({ pulls, assessment, branches }) {
    const advice = await adviseOnEach(
      pulls.filter(({ change }) => assessment.about(change).some(({ detector }) => detector === mergedBase)),
      ({ number }) => `base of ${numbered(number)}`,
      async ({ number, change, head, fromFork }) => {
        const { baseRef } = (await mergedParentOf(change, assessment)) ?? {};
        const base = branches.find(({ name }) => name === baseRef)?.name;
        return base && (fromFork || base !== head.ref) ? { effects: [{ kind: 'retarget', number, base }] } : {};
      },
    );
    return { ...advice, again: !!advice.effects?.length };
  },
};
