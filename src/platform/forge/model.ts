/** What we keep of GitHub's replies. Plain data, with times as ISO text. */

export interface Actor {
  login: string;
  isBot: boolean;
}

export interface Repository {
  fullName: string;
  url: string;
  cloneUrl: string;
  defaultBranch: string;
  visibility: 'public' | 'internal' | 'private';
  hasIssues: boolean;
  archived: boolean;
}

/** An issue or a pull request. */
export interface Item {
  number: number;
  title: string;
  body: string;
  url: string;
  author: Actor;
  labels: string[];
  assignees: string[];
  state: 'open' | 'closed';
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  /** `null` when the listing does not say. */
  commentCount: number | null;
}

export interface Issue extends Item {
  /** GitHub's issue routes return pull requests too. */
  isPull: boolean;
  mergedAt: string | null;
  stateReason: string | null;
  /** How many prerequisites GitHub's own "blocked by" holds. `null` on a server that does not say. */
  blockedByCount: number | null;
}

export interface Pull extends Item {
  draft: boolean;
  mergedAt: string | null;
  head: { ref: string; sha: string; label: string };
  baseRef: string;
  fromFork: boolean;
}

export interface Comment {
  id: number;
  url: string;
  author: Actor;
  body: string;
  createdAt: string;
  updatedAt: string;
}

export interface ItemEvent {
  /** GitHub's name for it: `labeled`, `unlabeled`, `assigned`, `closed`… */
  kind: string;
  actor: Actor;
  label: string | null;
  createdAt: string;
}

export interface Review {
  author: Actor;
  state: string;
}

export interface CheckRun {
  id: number;
  name: string;
  /** `null` until it has finished. */
  conclusion: string | null;
  externalId: string | null;
}
