export type Role = 'admin' | 'maintain' | 'write' | 'triage' | 'read';
export type CloseReason = 'completed' | 'not_planned' | 'duplicate';
export type ReviewState = 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED';

export const MAINTAINER = 'maintainer';
export const APP_SLUG = 'squad-tower';
export const APP_BOT = `${APP_SLUG}[bot]`;
export const ACTIONS_BOT = 'github-actions[bot]';

/** As a manifest or a workflow lists them. */
export type Permissions = Record<string, string>;

/** Whom a token stands for. */
export type Caller =
  | { kind: 'anonymous'; login?: undefined }
  | { kind: 'user' | 'app'; login: string }
  | { kind: 'installation'; login: string; installationId: number; permissions: Permissions }
  | { kind: 'actions'; login: string; repository: string; permissions: Permissions };

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string;
}

export interface Comment {
  id: number;
  issue: Issue;
  body: string;
  author: string;
  createdAt: string;
  updatedAt: string;
}

export interface IssueEvent {
  id: number;
  event: string;
  actor: string;
  createdAt: string;
  label?: Label;
  assignee?: string;
  stateReason?: string | null;
}

export interface Pull {
  id: number;
  head: string;
  headSha: string;
  base: string;
  /** As on GitHub, this does not follow the base branch until the pull request itself changes. */
  baseSha: string;
  forkOwner?: string;
  draft: boolean;
  merge?: { sha: string; at: string; by: string };
  reviews: { id: number; author: string; state: ReviewState; sha: string; at: string }[];
}

export interface Issue {
  id: number;
  number: number;
  title: string;
  body: string | null;
  author: string;
  state: 'open' | 'closed';
  stateReason: CloseReason | 'reopened' | null;
  labels: Label[];
  assignees: string[];
  comments: Comment[];
  events: IssueEvent[];
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  closedBy: string | null;
  parent?: Issue;
  pull?: Pull;
}

export type PullIssue = Issue & { pull: Pull };

export function isPull(issue: Issue): issue is PullIssue {
  return issue.pull !== undefined;
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: string;
  message: string;
  title?: string;
}

export interface CheckRun {
  id: number;
  /** The login of the App's bot. */
  creator: string;
  name: string;
  head_sha: string;
  status: string;
  conclusion: string | null;
  external_id: string;
  details_url: string | null;
  started_at: string;
  completed_at: string | null;
  output: { title: string | null; summary: string | null; text: string | null; annotations: Annotation[] };
}

export interface CommitStatus {
  id: number;
  sha: string;
  context: string;
  state: 'success' | 'failure' | 'error' | 'pending';
}

/** An error that GitHub would answer with. */
export class Refusal extends Error {
  readonly status: number;
  readonly errors?: object[];
  headers?: Record<string, string>;

  constructor(status: number, message: string, errors?: object[]) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export function invalid(resource: string, field: string, code: string, message?: string) {
  return new Refusal(422, 'Validation Failed', [{ resource, field, code, message }]);
}

export function found<T>(value: T | undefined) {
  if (value === undefined) throw new Refusal(404, 'Not Found');
  return value;
}

export function limitLength(resource: string, field: string, text: string | null | undefined, limit: number) {
  if (!text || text.length <= limit || Array.from(text).length <= limit) return;
  throw invalid(resource, field, 'custom', `${field} is too long (maximum is ${limit} characters)`);
}

/** The REST API shows Copilot's coding agent without the suffix. */
export function isBotLogin(login: string) {
  return login.endsWith('[bot]') || login === 'Copilot';
}

export function sameName(a: string, b: string) {
  return a.toLowerCase() === b.toLowerCase();
}

/** GitHub's times have whole seconds. */
export function timestamp(time: Date | string | number) {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
