import { issuesInBranch } from '../analysis/lanes/change-team.js';
import { holds } from '../features/check/wanted.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import type { Writes } from '../platform/forge/forge.js';
import type { Sources } from '../platform/forge/sources.js';
import { LeaseLost } from '../platform/git/push.js';
import { sameName } from '../util/text/words.js';

export const LEDGER_WAS_WRONG = 'the ledger was wrong about a closed issue, so the pull request is judged again';

/** The issues of this repository that can decide a pull request's team, or end its wait. */
function issuesBehind(number: number, { pulls, dependencies, repository }: Snapshot): number[] {
  const pull = pulls.find((each) => each.number === number);
  const prerequisites = (dependencies.get(number)?.prerequisites ?? [])
    .flatMap(({ reference, inPlaceOf }) => (inPlaceOf ? [reference, inPlaceOf] : reference))
    .filter((reference) => sameName(reference.repository, repository.fullName));
  return [...(pull?.closes ?? []), ...issuesInBranch(pull?.head.ref ?? ''), ...prerequisites.map((it) => it.number)];
}

/** Anyone who can push can write the ledger, so no pass is written before GitHub has confirmed what it rests on. */
export function confirmingPasses(sources: Sources, snapshot: Snapshot): Sources {
  const { issues, writes } = sources.forge;
  const make: Writes['make'] = async (effect) => {
    if ((effect.kind === 'check' || effect.kind === 'status') && !holds(effect)) {
      let confirmed = true;
      for (const issue of effect.pulls.flatMap((number) => issuesBehind(number, snapshot))) {
        if (!(await issues.confirm(issue))) confirmed = false;
      }
      if (!confirmed) throw new LeaseLost(LEDGER_WAS_WRONG);
    }
    return writes.make(effect);
  };
  return { ...sources, forge: { ...sources.forge, writes: { make } } };
}
