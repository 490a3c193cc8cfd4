// The fields that mean something. `fill` adds the boilerplate that GitHub's schemas require.

import type { CheckRun, Comment, Issue, IssueEvent, PullIssue } from './model.js';
import { ACTIONS_BOT, APP_BOT, isBotLogin } from './model.js';
import type { RepositoryState } from './state.js';
import { app, type World } from './world.js';

export function userView(world: World, login: string) {
  const type = isBotLogin(login) ? 'Bot' : 'User';
  return { login, id: world.accountId(login), type, html_url: `${world.url}/${encodeURIComponent(login)}` };
}

export function appView(world: World, bot: string) {
  const slug = bot.replace('[bot]', '');
  const id = { [APP_BOT]: app.id, [ACTIONS_BOT]: 15_368 }[bot] ?? world.accountId(bot);
  return { id, slug, name: slug, owner: userView(world, slug) };
}

function authorship({ world, collaborators }: RepositoryState, author: string) {
  return {
    user: userView(world, author),
    author_association: author in collaborators ? 'COLLABORATOR' : 'NONE',
    performed_via_github_app: author.endsWith('[bot]') ? appView(world, author) : null,
  };
}

function apiUrl(repo: RepositoryState) {
  return `${repo.world.url}/repos/${repo.fullName}`;
}

function webUrl(repo: RepositoryState) {
  return `${repo.world.url}/${repo.fullName}`;
}

export function repositoryView(repo: RepositoryState) {
  return {
    id: repo.id,
    name: repo.name,
    full_name: repo.fullName,
    owner: { ...userView(repo.world, repo.owner), type: 'Organization' },
    private: repo.private,
    visibility: repo.private ? 'private' : 'public',
    has_issues: repo.hasIssues,
    archived: repo.archived,
    default_branch: repo.defaultBranch,
    allow_merge_commit: repo.merging.methods.includes('merge'),
    allow_squash_merge: repo.merging.methods.includes('squash'),
    allow_rebase_merge: repo.merging.methods.includes('rebase'),
    url: apiUrl(repo),
    html_url: webUrl(repo),
    clone_url: `${webUrl(repo)}.git`,
    created_at: repo.createdAt,
    updated_at: repo.createdAt,
    pushed_at: repo.pushedAt,
  };
}

function issueFields(repo: RepositoryState, issue: Issue) {
  return {
    ...authorship(repo, issue.author),
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    labels: issue.labels.map((label) => ({ ...label })),
    assignees: issue.assignees.map((login) => userView(repo.world, login)),
    assignee: issue.assignees[0] ? userView(repo.world, issue.assignees[0]) : null,
    comments: issue.comments.length,
    html_url: `${webUrl(repo)}/${issue.pull ? 'pull' : 'issues'}/${issue.number}`,
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
  };
}

function dependencySummary(repo: RepositoryState, issue: Issue) {
  const blockers = (repo.blockers.get(issue) ?? []).map((blocker) => blocker.issue);
  const blocked = [...repo.world.repositories.values()]
    .flatMap((other) => [...other.blockers])
    .filter(([, list]) => list.some((blocker) => blocker.issue === issue));
  return {
    blocked_by: blockers.filter(({ state }) => state === 'open').length,
    total_blocked_by: blockers.length,
    blocking: blocked.filter(([{ state }]) => state === 'open').length,
    total_blocking: blocked.length,
  };
}

function subIssueSummary(repo: RepositoryState, issue: Issue) {
  const children = repo.issues.filter(({ parent }) => parent === issue);
  const [total, completed] = [children.length, children.filter(({ state }) => state === 'closed').length];
  return { total, completed, percent_completed: total && Math.floor((100 * completed) / total) };
}

export function issueView(repo: RepositoryState, issue: Issue) {
  const { pull } = issue;
  const fields = issueFields(repo, issue);
  return {
    ...fields,
    id: issue.id,
    url: `${apiUrl(repo)}/issues/${issue.number}`,
    repository_url: apiUrl(repo),
    state_reason: issue.stateReason,
    closed_by: issue.closedBy ? userView(repo.world, issue.closedBy) : null,
    draft: pull?.draft,
    pull_request: pull && {
      url: `${apiUrl(repo)}/pulls/${issue.number}`,
      html_url: fields.html_url,
      merged_at: pull.merge?.at ?? null,
    },
    issue_dependencies_summary: repo.world.dependencies && !pull ? dependencySummary(repo, issue) : undefined,
    sub_issues_summary: pull ? undefined : subIssueSummary(repo, issue),
    parent_issue_url: issue.parent && `${apiUrl(repo)}/issues/${issue.parent.number}`,
  };
}

function forkView(repo: RepositoryState, owner: string) {
  const full_name = `${owner}/${repo.name}`;
  const html_url = `${repo.world.url}/${full_name}`;
  const user = userView(repo.world, owner);
  const id = repo.id * 1000 + user.id;
  return { ...repositoryView(repo), id, full_name, owner: user, fork: true, html_url, clone_url: `${html_url}.git` };
}

export function pullView(repo: RepositoryState, issue: PullIssue) {
  const { pull } = issue;
  function side(ref: string, sha: string, forkOwner?: string) {
    const home = forkOwner ? forkView(repo, forkOwner) : repositoryView(repo);
    return { ref, sha, label: `${home.owner.login}:${ref}`, user: home.owner, repo: home };
  }
  return {
    ...issueFields(repo, issue),
    id: pull.id,
    url: `${apiUrl(repo)}/pulls/${issue.number}`,
    draft: pull.draft,
    head: side(pull.head, pull.headSha, pull.forkOwner),
    base: side(pull.base, pull.baseSha),
    merged: pull.merge !== undefined,
    merged_at: pull.merge?.at ?? null,
    merged_by: pull.merge ? userView(repo.world, pull.merge.by) : null,
    merge_commit_sha: pull.merge?.sha ?? null,
    // What GitHub says until it has tried the merge, which a client must always expect.
    mergeable: null,
    mergeable_state: 'unknown',
  };
}

export function commentView(repo: RepositoryState, comment: Comment) {
  const { number, pull } = comment.issue;
  return {
    ...authorship(repo, comment.author),
    id: comment.id,
    body: comment.body,
    url: `${apiUrl(repo)}/issues/comments/${comment.id}`,
    html_url: `${webUrl(repo)}/${pull ? 'pull' : 'issues'}/${number}#issuecomment-${comment.id}`,
    issue_url: `${apiUrl(repo)}/issues/${number}`,
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}

export function eventView({ world }: RepositoryState, event: IssueEvent) {
  return {
    id: event.id,
    event: event.event,
    actor: userView(world, event.actor),
    created_at: event.createdAt,
    label: event.label && { name: event.label.name, color: event.label.color },
    assignee: event.assignee && userView(world, event.assignee),
    assigner: event.assignee && userView(world, event.actor),
    state_reason: event.stateReason,
    performed_via_github_app: null,
  };
}

export function checkView(repo: RepositoryState, check: CheckRun) {
  const days = (Date.parse(repo.world.now()) - Date.parse(check.started_at)) / 86_400_000;
  return {
    ...check,
    ...(check.status !== 'completed' && days > 14 && { status: 'completed', conclusion: 'stale' }),
    app: appView(repo.world, check.creator),
    url: `${apiUrl(repo)}/check-runs/${check.id}`,
    html_url: `${webUrl(repo)}/runs/${check.id}`,
    output: { ...check.output, annotations_count: check.output.annotations.length },
  };
}
