import * as issues from '../issues.js';
import { type CloseReason, type Issue, Refusal, sameName } from '../model.js';
import type { LabelName, RepositoryCall } from '../route.js';
import {
  cursorFor,
  inState,
  issueOf,
  labelNames,
  repositoryRoute,
  requireAuthorOr,
  sorted,
  updatedSince,
} from '../route.js';
import { eventView, issueView, repositoryView } from '../views.js';

interface IssueBody {
  title?: string | number | null;
  body?: string | null;
  labels?: LabelName[];
  assignees?: string[];
  state?: 'open' | 'closed';
  state_reason?: CloseReason | 'reopened' | null;
}

function matches(issue: Issue, query: URLSearchParams) {
  const labels = (query.get('labels') ?? '').split(',').filter(Boolean);
  const assignee = query.get('assignee');
  const assignees = issue.assignees.length ? ['*', ...issue.assignees] : ['none'];
  return (
    labels.every((name) => issue.labels.some((label) => sameName(label.name, name.trim()))) &&
    sameName(issue.author, query.get('creator') ?? issue.author) &&
    (!assignee || assignees.some((login) => sameName(login, assignee)))
  );
}

/** Without the right to set them, GitHub drops labels and assignees silently. */
function permitted({ repo, caller, body }: RepositoryCall<IssueBody>) {
  const text = { title: body.title?.toString(), body: body.body };
  if (!repo.allows(caller, 'triage')) return { ...text, labels: undefined, assignees: undefined };
  return { ...text, labels: body.labels && labelNames(body.labels), assignees: body.assignees };
}

function missingFrom(wanted: string[] | undefined, present: string[]) {
  return wanted ? present.filter((name) => !wanted.some((other) => sameName(name, other))) : [];
}

function update(call: RepositoryCall<IssueBody>) {
  const { repo, actor, body } = call;
  const issue = issueOf(call);
  requireAuthorOr('triage', call, issue.author);
  const { labels, assignees, ...text } = permitted(call);
  issues.checkLabelNames(labels ?? []);
  issues.editIssue(repo, issue, text, actor);
  for (const name of missingFrom(labels, labelNames(issue.labels))) issues.removeLabel(repo, issue, name, actor);
  issues.addLabels(repo, issue, labels ?? [], actor);
  for (const login of missingFrom(assignees, issue.assignees)) issues.unassign(repo, issue, login, actor);
  for (const login of assignees ?? []) issues.assign(repo, issue, login, actor);
  const reason = body.state_reason === 'reopened' ? undefined : body.state_reason;
  if (body.state === 'closed') issues.closeIssue(repo, issue, reason ?? 'completed', actor);
  if (body.state === 'open') issues.reopenIssue(repo, issue, actor);
  return issueView(repo, issue);
}

export const issueRoutes = [
  repositoryRoute('GET /issues', 'read', ({ repo, query, page }) => {
    const visible = repo.issues.filter((issue) => (repo.hasIssues || issue.pull) && matches(issue, query));
    const listed = sorted(updatedSince(inState(visible, query), query), query, 'desc');
    return page(listed, cursorFor(query, 'desc')).map((it) => issueView(repo, it));
  }),

  repositoryRoute<IssueBody>('POST /issues', 'post', (call) => {
    if (!call.repo.hasIssues) throw new Refusal(410, 'Issues has been disabled in this repository.');
    return issueView(call.repo, issues.openIssue(call.repo, permitted(call), call.actor));
  }),

  repositoryRoute('GET /issues/{issue_number}', 'read', (call) => issueView(call.repo, issueOf(call))),

  repositoryRoute('PATCH /issues/{issue_number}', 'post', update),

  {
    ...repositoryRoute('GET /issues/{issue_number}/events', 'read', (call) =>
      call.page(issueOf(call).events).map((event) => eventView(call.repo, event)),
    ),
    itemSchema: 'issue-event',
  },

  repositoryRoute<{ assignees?: string[] }>('DELETE /issues/{issue_number}/assignees', 'triage', (call) => {
    for (const login of call.body.assignees ?? []) issues.unassign(call.repo, issueOf(call), login, call.actor);
    return issueView(call.repo, issueOf(call));
  }),

  repositoryRoute('GET /issues/{issue_number}/dependencies/blocked_by', 'read', (call) => {
    if (!call.world.dependencies) throw new Refusal(404, 'Not Found');
    const visible = (call.repo.blockers.get(issueOf(call)) ?? []).filter(({ repo }) =>
      repo.allows(call.caller, 'read'),
    );
    return call
      .page(visible)
      .map(({ repo, issue }) => ({ ...issueView(repo, issue), repository: repositoryView(repo) }));
  }),
];
