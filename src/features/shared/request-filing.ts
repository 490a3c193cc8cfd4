import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import type { Reference } from '../../platform/forge/references.js';
import { fullName } from '../../platform/forge/repo-name.js';
import {
  composeRequest,
  type Filing,
  filingIn,
  type NewRequest,
  REQUEST_LABEL,
  REQUEST_LABEL_DEFINITION,
} from '../../platform/squad/request-format.js';
import { sha256 } from '../../util/digest.js';

/** On an issue that `/tower delegate` has handed on. Listings show a label, where a comment would cost a call. */
export const DELEGATED_LABEL = 'tower:delegated';

/** The same parts always give the same id, by which a later run finds the request. */
export function filingId(...parts: readonly (string | number)[]): string {
  return sha256(JSON.stringify(parts), 20);
}

/**
 * The request filed under `id` at some time after `since`, even if it was closed or lost its label. A listing is used
 * because GitHub's search lags behind its writes.
 */
export async function findFiled(target: Forge, id: string, since: string): Promise<Issue | undefined> {
  for await (const issue of target.issues.list({ state: 'all', changedSince: since })) {
    if (issue.isPull || filingIn(issue.body)?.id !== id) continue;
    if (await target.people.mayCarryOurMarker(issue.author)) return issue;
  }
  return undefined;
}

/** The writes that file a request. The caller has authorised it, and `findFiled` has found none. */
export async function filingEffects(
  target: Forge,
  request: NewRequest & { filing: Filing },
  followUp?: (created: Reference) => Effect[],
): Promise<Effect[]> {
  const repository = fullName(target.name);
  const create: Effect = {
    kind: 'create-issue',
    repository,
    ...composeRequest(request),
    labels: [REQUEST_LABEL],
    followUp,
  };
  const labels = await target.issues.labelNames();
  return hasLabel({ labels }, REQUEST_LABEL)
    ? [create]
    : [{ kind: 'create-label', repository, ...REQUEST_LABEL_DEFINITION }, create];
}
