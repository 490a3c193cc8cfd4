import { type CheckFields, createCheck, updateCheck } from '../checks.js';
import { type CommitStatus, found, Refusal } from '../model.js';
import { type RepositoryCall, repositoryRoute } from '../route.js';
import type { RepositoryState } from '../state.js';
import { checkView } from '../views.js';

function commitOf(repo: RepositoryState, ref: string, statusIfMissing = 422) {
  const isPullHead = repo.issues.some((issue) => issue.pull?.headSha === ref);
  const sha = isPullHead ? ref : repo.bare.resolve(ref);
  if (!sha) throw new Refusal(statusIfMissing, `No commit found for SHA: ${ref}`);
  return sha;
}

function requireApp({ caller }: RepositoryCall<unknown>) {
  if (caller.kind === 'user') throw new Refusal(403, 'You must authenticate via a GitHub App.');
}

function checkOf({ repo, params }: RepositoryCall<unknown>) {
  return found(repo.checks.find((check) => check.id === Number(params.check_run_id)));
}

/** The last item for each key, newest first. */
function latest<Item extends { id: number }>(items: Item[], key: (item: Item) => string) {
  return [...new Map(items.map((item) => [key(item), item])).values()].sort((a, b) => b.id - a.id);
}

export const checkRoutes = [
  repositoryRoute<CheckFields & { head_sha: string }>('POST /check-runs', 'write', (call) => {
    const { repo, body, actor } = call;
    requireApp(call);
    return checkView(repo, createCheck(repo, commitOf(repo, body.head_sha), body, actor));
  }),

  repositoryRoute('GET /check-runs/{check_run_id}', 'read', (call) => checkView(call.repo, checkOf(call))),

  repositoryRoute('GET /check-runs/{check_run_id}/annotations', 'read', (call) =>
    call.page(checkOf(call).output.annotations),
  ),

  repositoryRoute<CheckFields>('PATCH /check-runs/{check_run_id}', 'write', (call) => {
    requireApp(call);
    const check = checkOf(call);
    if (check.creator !== call.actor)
      throw new Refusal(403, 'Invalid app_id - check run can only be modified by its App');
    updateCheck(call.repo, check, call.body);
    return checkView(call.repo, check);
  }),

  repositoryRoute('GET /commits/{ref}/check-runs', 'read', ({ repo, params, query, page }) => {
    const sha = commitOf(repo, params.ref ?? '');
    const all = repo.checks.filter((check) => check.head_sha === sha);
    const runs = query.get('filter') === 'all' ? all.toReversed() : latest(all, (it) => `${it.creator} ${it.name}`);
    const matching = runs
      .map((check) => checkView(repo, check))
      .filter(({ name }) => name === (query.get('check_name') ?? name))
      .filter(({ status }) => status === (query.get('status') ?? status))
      .filter(({ app }) => app.id === Number(query.get('app_id') ?? app.id));
    return { total_count: matching.length, check_runs: page(matching) };
  }),

  repositoryRoute<Pick<CommitStatus, 'context' | 'state'>>(
    'POST /statuses/{sha}',
    'write',
    ({ repo, params, body }) => {
      const { state } = body;
      const context = body.context ?? 'default';
      const status = { id: repo.world.nextId(), sha: commitOf(repo, params.sha ?? ''), context, state };
      repo.statuses.push(status);
      return status;
    },
  ),

  repositoryRoute('GET /commits/{ref}/status', 'read', ({ repo, params, page }) => {
    const sha = commitOf(repo, params.ref ?? '', 404);
    const all = repo.statuses.filter((status) => status.sha === sha);
    const statuses = latest(all, (status) => status.context.toLowerCase());
    const states = new Set(statuses.map((status) => status.state));
    const unfailed = states.size === 0 || states.has('pending') ? 'pending' : 'success';
    const state = states.has('failure') || states.has('error') ? 'failure' : unfailed;
    const repository = { id: repo.id, name: repo.name, full_name: repo.fullName };
    return { sha, state, total_count: statuses.length, statuses: page(statuses), repository };
  }),
];
