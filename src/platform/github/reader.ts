import type { Octokit } from '@octokit/rest';
import { TowerError } from '../../util/errors.js';
import { limits } from '../../util/limits.js';
import { sameName } from '../../util/text/words.js';
import { createClient, PAGE_SIZE } from './client.js';
import type { Connection } from './connection.js';
import { toActor, toComment, toIssue, toPull, toRepository } from './convert.js';
import { absentOn, GitHubError } from './errors.js';
import type { Actor, CheckRun, Comment, Issue, Item, ItemEvent, Pull, Repository, Review } from '../forge/model.js';
import { fullName, type RepoName } from '../forge/repo-name.js';

const ACTIONS_LOGIN = 'github-actions[bot]';

/** An item that moves between two pages while we read them is listed twice. */
function oncePerNumber<T extends Item>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [item.number, item])).values()].sort((a, b) => a.number - b.number);
}

/** One run's view of one repository. Each question is asked once; a failure is thrown and never reads as "none". */
export class RepoReader {
  readonly octokit: Octokit;
  private readonly answers = new Map<string, Promise<unknown>>();
  private readonly listing: RepoName & { per_page: number };

  constructor(
    readonly connection: Connection,
    readonly name: RepoName,
  ) {
    this.octokit = createClient(connection);
    this.listing = { ...name, per_page: PAGE_SIZE };
  }

  once<T>(question: string, ask: () => Promise<T>): Promise<T> {
    if (!this.answers.has(question)) this.answers.set(question, ask());
    return this.answers.get(question) as Promise<T>;
  }

  repository(): Promise<Repository> {
    return this.once('repository', async () => {
      const reply = await this.octokit.repos.get({ ...this.name }).catch(absentOn(404));
      if (reply) return toRepository(reply.data);
      throw new GitHubError(
        `${fullName(this.name)} was not found: check the name, and that the token may read it`,
        404,
      );
    });
  }

  openPulls(): Promise<Pull[]> {
    return this.once('open pulls', async () => {
      const pulls: Pull[] = [];
      const query = { ...this.listing, state: 'open', sort: 'created', direction: 'asc' } as const;
      for await (const page of this.octokit.paginate.iterator(this.octokit.pulls.list, query)) {
        pulls.push(...page.data.map(toPull));
        if (pulls.length > limits.openChanges) {
          throw new TowerError(`${fullName(this.name)} is past the limit of ${limits.openChanges} open changes`);
        }
      }
      return oncePerNumber(pulls);
    });
  }

  /** Open issues and pull requests. GitHub answers 410 where issues are switched off. */
  openItems(): Promise<Issue[]> {
    return this.once('open items', async () => {
      const query = { ...this.listing, state: 'open', sort: 'created', direction: 'asc' } as const;
      const items = await this.octokit.paginate(this.octokit.issues.listForRepo, query).catch(absentOn(410));
      return oncePerNumber(items?.map(toIssue) ?? []);
    });
  }

  /** `undefined` when it does not exist, was deleted, or is hidden from the token. */
  issue(number: number): Promise<Issue | undefined> {
    return this.once(`issue ${number}`, async () => {
      const reply = await this.octokit.issues.get({ ...this.name, issue_number: number }).catch(absentOn(404, 410));
      // A transferred issue comes with its number in its new home, which means another issue here.
      return reply && { ...toIssue(reply.data), number };
    });
  }

  labelNames(): Promise<string[]> {
    return this.once('labels', async () => {
      const labels = await this.octokit.paginate(this.octokit.issues.listLabelsForRepo, { ...this.listing });
      return labels.map((label) => label.name);
    });
  }

  /** Oldest first. On an open item, only markers and `/tower` commands are sure to come with their text. */
  comments({ number }: Item): Promise<Comment[]> {
    return this.once(`comments ${number}`, async () => {
      const query = { ...this.listing, issue_number: number };
      return (await this.octokit.paginate(this.octokit.issues.listComments, query)).map(toComment);
    });
  }

  /** Oldest first. */
  events({ number }: Item): Promise<ItemEvent[]> {
    return this.once(`events ${number}`, async () => {
      const events = await this.octokit.paginate(this.octokit.issues.listEvents, {
        ...this.listing,
        issue_number: number,
      });
      return events.map((event) => ({
        kind: event.event,
        actor: toActor(event.actor),
        label: 'label' in event ? event.label.name : null,
        createdAt: event.created_at,
      }));
    });
  }

  /** Oldest first. */
  reviews({ number }: Pull): Promise<Review[]> {
    return this.once(`reviews ${number}`, async () => {
      const reviews = await this.octokit.paginate(this.octokit.pulls.listReviews, {
        ...this.listing,
        pull_number: number,
      });
      return reviews.map((review) => ({ author: toActor(review.user), state: review.state }));
    });
  }

  /** Each App's newest run of that name on the commit, the newest first. */
  checkRuns(sha: string, name: string): Promise<CheckRun[]> {
    return this.once(`check ${sha} ${name}`, async () => {
      const query = { ...this.listing, ref: sha, check_name: name };
      const runs = (await this.octokit.paginate(this.octokit.checks.listForRef, query))
        .filter((run) => run.name === name)
        .sort((a, b) => b.id - a.id);
      return runs
        .filter((run) => run === runs.find(({ app }) => app?.slug === run.app?.slug))
        .map(({ id, conclusion, external_id: externalId }) => ({ id, name, conclusion, externalId }));
    });
  }

  /** Whether the newest run of that name, through whichever door, is the one that this id stands for. */
  async showsCheck(sha: string, name: string, externalId: string): Promise<boolean> {
    return (await this.checkRuns(sha, name))[0]?.externalId === externalId;
  }

  /** The state of each commit status, by its context. */
  statuses(sha: string): Promise<Map<string, string>> {
    return this.once(`statuses ${sha}`, async () => {
      const states = new Map<string, string>();
      // Octokit's paging does not know this reply's shape.
      for (let page = 1; states.size === (page - 1) * PAGE_SIZE; page++) {
        const query = { ...this.listing, ref: sha, page };
        const reply = await this.octokit.repos.getCombinedStatusForRef(query).catch(absentOn(404));
        for (const { context, state } of reply?.data.statuses ?? []) states.set(context, state);
      }
      return states;
    });
  }

  canWrite(login: string): Promise<boolean> {
    return this.once(`permission ${login.toLowerCase()}`, async () => {
      const query = { ...this.name, username: login };
      const reply = await this.octokit.repos.getCollaboratorPermissionLevel(query).catch(absentOn(404));
      return ['admin', 'maintain', 'write'].includes(reply?.data.permission ?? 'none');
    });
  }

  /** `undefined` for an installation token, which may not ask. */
  ownLogin(): Promise<string | undefined> {
    return this.once('own login', async () => {
      if (this.connection.login) return this.connection.login;
      return (await this.octokit.users.getAuthenticated().catch(absentOn(403, 404)))?.data.login;
    });
  }

  /**
   * Whether a marked text by this author is ours, through any door. Only the App knows its own name, so the other
   * doors take any bot's word for it. That is enough to find a comment again, and too little to authorise anything.
   */
  async speaksForUs(author: Actor): Promise<boolean> {
    const { login } = this.connection;
    if (author.isBot) return login === undefined || [login, ACTIONS_LOGIN].some((ours) => sameName(ours, author.login));
    return sameName(author.login, (await this.ownLogin()) ?? '');
  }

  /** Anyone can copy a marker. A writer's counts, since another door may have acted with that writer's token. */
  async mayCarryOurMarker(author: Actor): Promise<boolean> {
    return (await this.speaksForUs(author)) || this.canWrite(author.login);
  }
}
