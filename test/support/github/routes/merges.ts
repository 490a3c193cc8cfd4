import { type PullIssue, Refusal } from '../model.js';
import { type MergeMethod, mergePull, syncBranches, tipOf } from '../pulls.js';
import { type RepositoryCall, repositoryRoute } from '../route.js';
import type { RepositoryState } from '../state.js';

function hasPassed(repo: RepositoryState, sha: string, name: string) {
  const run = repo.checks.findLast((check) => check.head_sha === sha && check.name === name);
  const status = repo.statuses.findLast((each) => each.sha === sha && each.context === name);
  return ['success', 'neutral', 'skipped'].includes(run?.conclusion ?? status?.state ?? '');
}

/** The description gives only the status of a merge that "cannot be performed". Clients must not rely on these words. */
function obstacleTo(repo: RepositoryState, { state, pull }: PullIssue, method: MergeMethod) {
  const rules = repo.rulesFor(pull.base).map(({ type }) => type);
  if (state !== 'open' || !repo.bare.mergedTree(tipOf(repo, pull.base), pull.headSha)) {
    return 'Pull Request is not mergeable';
  }
  if (pull.draft) return 'Pull Request is still a draft';
  if (rules.includes('merge_queue')) return 'Changes must be made through the merge queue';
  if (!repo.merging.methods.includes(method) || (method === 'merge' && rules.includes('required_linear_history'))) {
    return `The ${method} method is not allowed on this repository.`;
  }
  if (pull.base !== repo.defaultBranch) return undefined;
  const missing = Object.values(repo.requiredChecks)
    .flat()
    .find((name) => !hasPassed(repo, pull.headSha, name));
  if (missing) return `Required status check "${missing}" is expected.`;
  if (repo.merging.strict && !repo.bare.contains(pull.headSha, tipOf(repo, pull.base)))
    return 'Head branch is out of date';
  const needed = Math.max(...Object.values(repo.merging.approvals));
  const approvers = new Set(pull.reviews.filter((review) => review.state === 'APPROVED').map(({ author }) => author));
  return approvers.size < needed ? `At least ${needed} approving review is required.` : undefined;
}

function merge({ repo, params, body, actor }: RepositoryCall<{ sha?: string; merge_method?: MergeMethod }>) {
  syncBranches(repo);
  const issue = repo.pull(Number(params.pull_number));
  const { sha = issue.pull.headSha, merge_method: method = 'merge' } = body;
  if (sha !== issue.pull.headSha) throw new Refusal(409, 'Head branch was modified. Review and try the merge again.');
  const obstacle = obstacleTo(repo, issue, method);
  if (obstacle) throw new Refusal(405, obstacle);
  return { sha: mergePull(repo, issue, method, actor), merged: true, message: 'Pull Request successfully merged' };
}

export const mergeRoutes = [repositoryRoute('PUT /pulls/{pull_number}/merge', 'write', merge)];
