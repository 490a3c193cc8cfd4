import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import type { Sources } from '../../platform/forge/sources.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import { DELEGATED_LABEL } from '../shared/request-filing.js';
import { readDelegations, releaseEffects } from './awaited-pull.js';

async function takeBack(issue: Issue, sources: Sources): Promise<Advice> {
  const { forge } = sources;
  const filed = await readDelegations(forge, issue, sources);
  const isDeclined =
    filed.length > 0 && filed.every((it) => it?.state === 'closed' && it.stateReason === 'not_planned');
  if (isDeclined) return { effects: [{ kind: 'remove-label', number: issue.number, label: DELEGATED_LABEL }] };
  return { effects: await releaseEffects(forge, issue, sources) };
}

/** An issue is ours again once every squad that it was delegated to has declined it, or its pull requests have ended. */
export const declinedDelegations: Capability = {
  name: 'declined delegations',
  phase: 'upkeep',
  advise: ({ issues }, sources) =>
    adviseOnEach(
      // No event tells us of another repository, and each look costs calls.
      sources.thorough ? issues.filter((issue) => hasLabel(issue, DELEGATED_LABEL)) : [],
      ({ number }) => `delegation of #${number}`,
      (issue) => takeBack(issue, sources),
    ),
};
