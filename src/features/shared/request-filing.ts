import { createHash } from 'node:crypto';
import { PAGE_SIZE } from '../../platform/github/client.js';
import { toIssue } from '../../platform/github/convert.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import type { RepoReader } from '../../platform/github/reader.js';
import type { Reference } from '../../platform/forge/references.js';
import { fullName } from '../../platform/forge/repo-name.js';
import type { Effect } from '../../platform/forge/effects.js';
import {
  composeRequest,
  type Filing,
  filingIn,
  type NewRequest,
  REQUEST_LABEL,
  REQUEST_LABEL_DEFINITION,
} from '../../platform/squad/request-format.js';

/** The same parts always give the same id, by which a later run finds the request. */
export function filingId(...parts: readonly (string | number)[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 20);
}

/**
 * The request filed under `id` at some time after `since`, even if it was closed or lost its label. A listing is used
 * because GitHub's search lags behind its writes.
 */
export async function findFiled(target: RepoReader, id: string, since: string): Promise<Issue | undefined> {
  const { octokit, name } = target;
  const query = { ...name, state: 'all', since, sort: 'created', direction: 'desc', per_page: PAGE_SIZE } as const;
  for await (const page of octokit.paginate.iterator(octokit.issues.listForRepo, query)) {
    for (const issue of page.data.map(toIssue)) {
      if (issue.isPull || filingIn(issue.body)?.id !== id) continue;

      if (await target.mayCarryOurMarker(issue.author)) return issue;
    }
  }
  return undefined;
}

/** The writes that file a request. The caller has authorised it, and `findFiled` has found none. */
export async function filingEffects(
  target: RepoReader,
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
  const labels = await target.labelNames();
  return hasLabel({ labels }, REQUEST_LABEL)
    ? [create]
    : [{ kind: 'create-label', repository, ...REQUEST_LABEL_DEFINITION }, create];
}
