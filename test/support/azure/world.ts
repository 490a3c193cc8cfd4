import { Bare } from '../github/bare.js';
import type { Edits } from '../repository.js';

/** The replies of Azure DevOps, as JSON. */
export type Json = Record<string, any>;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function found<T>(thing: T | undefined): T {
  if (thing === undefined) throw new Refusal(404, 'It does not exist, or you do not have permissions to read it.');
  return thing;
}

export const PROJECT = 'Web Shop';
export const PIPELINE = 'Build\\4c1d0a52';
export const WRITERS = ['maintainer', 'writer'];
/** Of the Agile process. A Bug has no state for removed work. */
export const STATES = { New: 'Proposed', Active: 'InProgress', Closed: 'Completed', Removed: 'Removed' };
export const TYPES = ['User Story', 'Bug', 'Test Case'];

export function identity(login: string) {
  const [kind, subject] = login === PIPELINE ? ['svc', '7e0b:Build:4c1d0a52'] : ['aad', login];
  const descriptor = `${kind}.${Buffer.from(subject).toString('base64url')}`;
  return { id: `id-${login}`, displayName: 'Someone', uniqueName: login, descriptor };
}

/** What the service does to a work item's text, whatever its format. */
export function sanitised(text: string) {
  return text.replace(/<!--.*?-->|<(?!\/?(?:div|br|a|p)\b)[^>]*>/gs, '').replaceAll('"', '&quot;');
}

/** One project, with one real git repository. */
export class World {
  readonly bare: Bare;
  readonly pulls: {
    pull: Json;
    threads: Json[];
    statuses: Json[];
    heads: string[];
    links: number[];
    policies: Json[];
  }[] = [];
  readonly items: { item: Json; comments: Json[]; updates: Json[] }[] = [];
  private threads = 0;
  private time = 0;

  constructor(folder: string, files: Edits) {
    this.bare = new Bare(folder, 'main');
    this.commit('main', files);
  }

  now() {
    this.time = Math.max(this.time + 1, Date.now());
    return new Date(this.time).toISOString();
  }

  commit(branch: string, edits: Edits) {
    const parent = this.bare.resolve(branch) ?? this.bare.resolve('main');
    this.bare.commit(`refs/heads/${branch}`, edits, { parent, message: 'Work', author: 'writer', date: new Date() });
    const commitId = found(this.bare.resolve(branch));
    for (const { pull, heads } of this.pulls.filter(({ pull }) => pull.sourceRefName === `refs/heads/${branch}`)) {
      pull.lastMergeSourceCommit = { commitId };
      heads.push(commitId);
      this.addThread(pull.pullRequestId, 'The branch was updated.', 'writer', 'system');
    }
    return commitId;
  }

  propose(branch: string, edits: Edits, { links = [], ...fields }: Json = {}) {
    const commitId = this.commit(branch, edits);
    const pull: Json = {
      pullRequestId: this.pulls.length + 1,
      status: 'active',
      title: branch,
      createdBy: identity('writer'),
      creationDate: this.now(),
      sourceRefName: `refs/heads/${branch}`,
      targetRefName: 'refs/heads/main',
      lastMergeSourceCommit: { commitId },
      labels: [],
      reviewers: [],
      ...fields,
    };
    const entry = {
      pull,
      threads: [] as Json[],
      statuses: [] as Json[],
      heads: [commitId],
      links,
      policies: [] as Json[],
    };
    this.pulls.push(entry);
    return entry;
  }

  addThread(pullId: number, content: string, login: string, commentType = 'text') {
    const time = this.now();
    const comment = {
      id: 1,
      content,
      commentType,
      author: identity(login),
      publishedDate: time,
      lastContentUpdatedDate: time,
    };
    const thread = { id: ++this.threads, lastUpdatedDate: time, comments: [comment] };
    found(this.pulls[pullId - 1]).threads.push(thread);
    return thread;
  }

  /** Fields are named without `System.`. `links` holds each relation's type and the other work item's id. */
  file(fields: Json, { login = 'writer', type = 'User Story', links = [] as [string, number][] } = {}) {
    const id = this.items.length + 1;
    const relations = links.map(([rel, other]) => ({
      rel: `System.LinkTypes.${rel}`,
      url: `http://127.0.0.1/_apis/wit/workItems/${other}`,
    }));
    this.items.push({ item: { id, rev: 0, fields: {}, relations }, comments: [], updates: [] });
    const first = {
      TeamProject: PROJECT,
      WorkItemType: type,
      State: 'New',
      CommentCount: 0,
      CreatedBy: identity(login),
    };
    return this.edit(id, { ...first, CreatedDate: new Date(this.time + 1).toISOString(), ...fields }, login);
  }

  edit(id: number, fields: Json, login = 'writer') {
    const { item, updates } = found(this.items[id - 1]);
    const changes: Json = {};
    for (const [name, newValue] of Object.entries({ ...fields, ChangedDate: this.now() })) {
      changes[`System.${name}`] = { oldValue: item.fields[`System.${name}`], newValue };
      item.fields[`System.${name}`] = newValue;
    }
    updates.push({ id: ++item.rev, revisedBy: identity(login), revisedDate: '9999-01-01T00:00:00Z', fields: changes });
    return item;
  }

  comment(id: number, text: string, login = 'writer') {
    const { comments } = found(this.items[id - 1]);
    const { fields } = this.edit(id, { CommentCount: comments.length + 1 }, login);
    const time = fields['System.ChangedDate'];
    comments.push({
      id: comments.length + 1,
      text: sanitised(text),
      createdBy: identity(login),
      createdDate: time,
      modifiedDate: time,
    });
    return comments.at(-1);
  }
}
