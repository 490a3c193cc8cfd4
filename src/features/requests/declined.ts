import { absentIf } from '../../platform/forge/errors.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import { parseReference } from '../../platform/forge/references.js';
import type { Sources } from '../../platform/forge/sources.js';
import { leadingMarker } from '../../util/text/marker.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import { DELEGATED_LABEL } from '../shared/request-filing.js';

async function takeBack(issue: Issue, home: string, { forge, elsewhere }: Sources): Promise<Advice> {
  let isDeclined = false;
  for (const { body, author } of await forge.issues.comments(issue)) {
    const request = parseReference(/^Delegated as (\S+)\.$/m.exec(body)?.[1] ?? '', home);
    if (!request || leadingMarker(body)?.kind !== 'reply' || !(await forge.people.speaksForUs(author))) continue;
    const filed = await (await elsewhere(request.repository))?.issues.get(request.number).catch(absentIf('forbidden'));
    isDeclined = filed?.state === 'closed' && filed.stateReason === 'not_planned';
    if (!isDeclined) break;
  }
  return isDeclined ? { effects: [{ kind: 'remove-label', number: issue.number, label: DELEGATED_LABEL }] } : {};
}

/** An issue is ours again once every squad that it was delegated to has declined it. */
export const declinedDelegations: Capability = {
  name: 'declined delegations',
  phase: 'upkeep',
  advise: ({ issues, repository }, sources) =>
    adviseOnEach(
      // No event tells us of another repository, and each look costs calls.
      sources.thorough ? issues.filter((issue) => hasLabel(issue, DELEGATED_LABEL)) : [],
      ({ number }) => `delegation of #${number}`,
      (issue) => takeBack(issue, repository.fullName, sources),
    ),
};
