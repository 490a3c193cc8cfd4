import type { Effect } from '../../platform/forge/effects.js';
import { hasLabel, lastLabelEvent } from '../../platform/forge/labels.js';
import type { ItemEvent } from '../../platform/forge/model.js';
import { numbered } from '../../platform/forge/numbers.js';
import type { Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import type { OpenPull } from '../shared/snapshot.js';

function missingTeamLabels(pull: OpenPull): string[] {
  return pull.teams.map(({ label }) => label).filter((label) => label && !hasLabel(pull, label));
}

/** A label that someone took off is not put back. */
function teamLabelEffects(pull: OpenPull, events: readonly ItemEvent[]): Effect[] {
  return missingTeamLabels(pull)
    .filter((label) => !lastLabelEvent(events, 'unlabeled', label))
    .map((label) => ({ kind: 'add-label', number: pull.number, label, priority: 'tidy' }));
}

export const pullTeamLabels: Capability = {
  name: 'team labels of pull requests',
  phase: 'upkeep',
  advise: ({ pulls }, { forge }) =>
    adviseOnEach(
      pulls.filter((pull) => missingTeamLabels(pull).length > 0),
      ({ number }) => `team label of ${numbered(number)}`,
      async (pull) => ({ effects: teamLabelEffects(pull, await forge.issues.events(pull)) }),
    ),
};
