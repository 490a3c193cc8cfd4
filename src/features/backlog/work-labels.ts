import type { Issue } from '../../platform/forge/model.js';
import { slugOf } from '../../util/text/words.js';

/** The labels for which Squad's watcher leaves an issue alone. */
export const SKIP_LABELS = [
  'status:blocked',
  'status:wontfix',
  'status:on-hold',
  'status:waiting-external',
  'status:postponed',
  'status:scheduled',
  'status:needs-action',
  'status:needs-decision',
  'status:needs-review',
  'blocked',
  'pending-user',
  'do-not-merge',
];

export function isEpic({ labels, type = '' }: Issue): boolean {
  return [type, ...labels].some((name) => /^(?:type-|kind-)?epic$/.test(slugOf(name)));
}

export function inProgressLabels({ labels }: Issue): string[] {
  return labels.filter((label) => /^(?:status-)?in-progress$/.test(slugOf(label)));
}

/** Someone has said on the issue itself that it is taken. */
export function isMarkedTaken(issue: Issue): boolean {
  return issue.assignees.length > 0 || inProgressLabels(issue).length > 0;
}
