import type { Edits } from '../repository.js';
import { createCheck } from './checks.js';
import * as issues from './issues.js';
import type { CloseReason, CommitStatus, ReviewState, Role } from './model.js';
import { ACTIONS_BOT, found, MAINTAINER } from './model.js';
import * as pulls from './pulls.js';
import type { RepositoryState } from './state.js';
import { commentView, issueView, pullView, repositoryView, userView } from './views.js';
import { emit, emitAbout, envelope, subject } from './webhooks.js';

export interface CommitOptions {
  /** The parent, as a branch or a commit; on an existing branch this is a force push. `null` starts a new history. */
  from?: string | null;
  date?: Date | string | number;
  message?: string;
  author?: string;
}

/** What people do to a repository, and what they then see. Nothing here is logged as a request. */
export class FakeRepository {
  readonly state: RepositoryState;
  readonly owner: string;
  readonly name: string;
  readonly fullName: string;
  readonly gitDir: string;
  readonly cloneUrl: string;
  readonly installationId: number;

  constructor(state: RepositoryState) {
    this.state = state;
    this.owner = state.owner;
    this.name = state.name;
    this.fullName = state.fullName;
    this.gitDir = state.bare.folder;
    this.cloneUrl = repositoryView(state).clone_url;
    this.installationId = state.world.installationId(state.owner);
  }

  /** A new branch starts from the default branch. Returns the commit id. */
  commit(branch: string, edits: Edits, options: CommitOptions = {}) {
    const { tips, defaultBranch } = this.state;
    const from = options.from === undefined ? (tips.get(branch) ?? tips.get(defaultBranch)) : options.from;
    const sha = this.write(`refs/heads/${branch}`, edits, { message: `Work on ${branch}`, ...options, from });
    pulls.branchMoved(this.state, branch, sha, options.author ?? MAINTAINER);
    return sha;
  }

  private write(ref: string, edits: Edits, { from, date, message = 'Change', author = MAINTAINER }: CommitOptions) {
    const parent = from ? (this.state.tips.get(from) ?? from) : undefined;
    return this.state.bare.commit(ref, edits, {
      parent,
      message,
      author,
      date: new Date(date ?? this.state.world.now()),
    });
  }

  /** Closes the open pull requests from and into it. */
  deleteBranch(branch: string, actor = MAINTAINER) {
    pulls.setBranch(this.state, branch, undefined, actor);
  }

  protect(glob: string) {
    this.state.protections.push(glob);
  }

  addRule(glob: string, type: 'deletion' | 'required_signatures' | 'required_linear_history' | 'merge_queue') {
    this.state.rulesets.push({ glob, type });
  }

  /** On the default branch. The API's merge needs it, and `mergePull` does not. */
  requireCheck(name: string, by: 'ruleset' | 'protection') {
    this.state.requiredChecks[by].push(name);
  }

  setCollaborator(login: string, role: Role) {
    this.state.collaborators[login] = role;
  }

  /** With `fork`, the commit is reachable only through `refs/pull/N/head` and the author defaults to `outsider`. */
  openPull({ fork, ...fields }: pulls.NewPull & { fork?: { edits: Edits } }) {
    const { state } = this;
    const author = fields.author ?? (fork ? 'outsider' : MAINTAINER);
    const from = fields.base ?? state.defaultBranch;
    const message = `Work on ${fields.head}`;
    const sha = fork && this.write(`refs/pull/${state.issues.length + 1}/head`, fork.edits, { from, author, message });
    return pullView(state, pulls.openPull(state, fields, author, sha));
  }

  commitToFork(number: number, edits: Edits) {
    const issue = this.state.pull(number);
    const sha = this.write(`refs/pull/${number}/head`, edits, { from: issue.pull.headSha, author: issue.author });
    pulls.moveHead(this.state, issue, sha, issue.author);
    return sha;
  }

  /** Keeps the branch, closes the issues that the body says it closes, and returns the base's new tip. */
  mergePull(number: number, method: pulls.MergeMethod = 'merge', actor = MAINTAINER) {
    return pulls.mergePull(this.state, this.state.pull(number), method, actor);
  }

  closePull(number: number, actor = MAINTAINER) {
    issues.closeIssue(this.state, this.state.pull(number), 'completed', actor);
  }

  markReady(number: number, actor = MAINTAINER) {
    const issue = this.state.pull(number);
    issue.pull.draft = false;
    issues.record(this.state, issue, { event: 'ready_for_review', actor });
    emitAbout(this.state, issue, 'ready_for_review', actor);
  }

  review(number: number, login: string, state: ReviewState = 'APPROVED') {
    const { world } = this.state;
    const issue = this.state.pull(number);
    const id = world.nextId();
    issue.updatedAt = world.now();
    issue.pull.reviews.push({ id, author: login, state, sha: issue.pull.headSha, at: issue.updatedAt });
    emit(this.state, 'pull_request_review', login, () => ({
      action: 'submitted',
      review: { id, state: state.toLowerCase(), user: userView(world, login), commit_id: issue.pull.headSha },
      ...subject(this.state, issue),
    }));
  }

  /** Returns the commit of the last merge group, which holds all of these pull requests. */
  enqueue(numbers: number[]) {
    const queued = numbers.map((number) => this.state.pull(number));
    return pulls.enqueue(this.state, queued, MAINTAINER);
  }

  openIssue(fields: issues.NewIssue = {}) {
    return issueView(this.state, issues.openIssue(this.state, fields, fields.author ?? MAINTAINER));
  }

  closeIssue(number: number, reason: CloseReason = 'completed', actor = MAINTAINER) {
    issues.closeIssue(this.state, this.state.issue(number), reason, actor);
  }

  reopenIssue(number: number, actor = MAINTAINER) {
    issues.reopenIssue(this.state, this.state.issue(number), actor);
  }

  editIssue(number: number, edit: issues.IssueEdit, actor = MAINTAINER) {
    issues.editIssue(this.state, this.state.issue(number), edit, actor);
  }

  assign(number: number, assignee: string, actor = MAINTAINER) {
    issues.assign(this.state, this.state.issue(number), assignee, actor);
  }

  comment(number: number, body: string, login = MAINTAINER) {
    return commentView(this.state, issues.addComment(this.state, this.state.issue(number), body, login));
  }

  editComment(id: number, body: string, actor = MAINTAINER) {
    issues.editComment(this.state, found(this.state.comments().find((it) => it.id === id)), body, actor);
  }

  deleteComment(id: number, actor = MAINTAINER) {
    issues.deleteComment(this.state, found(this.state.comments().find((it) => it.id === id)), actor);
  }

  addLabel(number: number, name: string, login = MAINTAINER) {
    issues.addLabels(this.state, this.state.issue(number), [name], login);
  }

  removeLabel(number: number, name: string, login = MAINTAINER) {
    issues.removeLabel(this.state, this.state.issue(number), name, login);
  }

  /** Issue `number` is blocked by issue `otherNumber` of `other`, which may be this repository. */
  blockBy(number: number, other: FakeRepository, otherNumber: number) {
    const { state } = this;
    const issue = state.issue(number);
    const blocker = { repo: other.state, issue: other.state.issue(otherNumber) };
    state.blockers.set(issue, [...(state.blockers.get(issue) ?? []), blocker]);
    emit(state, 'issue_dependencies', MAINTAINER, () => ({
      action: 'blocked_by_added',
      blocked_issue: subject(state, issue).issue,
      blocking_issue: subject(blocker.repo, blocker.issue).issue,
    }));
  }

  addSubIssue(parent: number, child: number) {
    this.state.issue(child).parent = this.state.issue(parent);
  }

  /** A run of another App, GitHub Actions by default. A `null` conclusion leaves it in progress. */
  setCheck(sha: string, name: string, conclusion: string | null, creator = ACTIONS_BOT) {
    createCheck(this.state, sha, conclusion ? { name, conclusion } : { name, status: 'in_progress' }, creator);
  }

  setStatus(sha: string, context: string, state: CommitStatus['state']) {
    this.state.statuses.push({ id: this.state.world.nextId(), sha, context, state });
    emit(this.state, 'status', MAINTAINER, () => ({ sha, context, state }));
  }

  /** A webhook payload for `hub.deliver`: `fields` with this repository, its installation and a sender. */
  payload(fields: object = {}, sender = MAINTAINER) {
    return { ...envelope(this.state, sender), ...fields };
  }

  issue(number: number) {
    return issueView(this.state, this.state.issue(number));
  }

  /** Without pull requests, oldest first. */
  issues() {
    return this.state.issues.filter((issue) => !issue.pull).map((issue) => issueView(this.state, issue));
  }

  pull(number: number) {
    return pullView(this.state, this.state.pull(number));
  }

  labelsOf(number: number) {
    return this.state.issue(number).labels.map((label) => label.name);
  }

  commentsOf(number: number) {
    return this.state.issue(number).comments.map((comment) => commentView(this.state, comment));
  }

  /** The latest run of that name on a commit, or on a pull request's head. */
  checkOf(numberOrSha: number | string, name = 'Squad Tower') {
    const sha = typeof numberOrSha === 'number' ? this.state.pull(numberOrSha).pull.headSha : numberOrSha;
    return structuredClone(this.state.checks.findLast((check) => check.head_sha === sha && check.name === name));
  }

  /** Their names, sorted. */
  branches() {
    pulls.syncBranches(this.state);
    return [...this.state.tips.keys()].sort();
  }
}
