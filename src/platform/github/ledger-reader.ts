import { createHash } from 'node:crypto';
import { since } from '../../util/time.js';
import type { Connection } from './connection.js';
import { placingEvent } from '../forge/labels.js';
import type { Ledger } from './ledger.js';
import type { Comment, Issue, Item, ItemEvent, Pull, Review } from '../forge/model.js';
import { RepoReader } from './reader.js';
import type { RepoName } from '../forge/repo-name.js';

/** GitHub's times have whole seconds, so a second change can hide behind one that is this recent. */
const SETTLED_AFTER_MS = 2000;
const NOT_OPEN = 'not open';

function versionOf(...items: readonly Item[]): string {
  const facts = items.map(({ updatedAt, labels, assignees, commentCount }) => [
    updatedAt,
    labels,
    assignees,
    commentCount,
  ]);
  return createHash('sha256').update(JSON.stringify(facts)).digest('base64url').slice(0, 16);
}

/** On an open item, rules read only markers and commands. The rest of what people say is not copied into git. */
function withoutConversation(comment: Comment): Comment {
  return /^\s*(\/tower|<!-- squad-tower:)/i.test(comment.body) ? comment : { ...comment, body: '' };
}

/** Answers from the ledger for items that are listed as they were. Permissions and others' checks are always asked. */
export class LedgerReader extends RepoReader {
  constructor(
    connection: Connection,
    name: RepoName,
    private readonly ledger: Ledger,
  ) {
    super(connection, name);
  }

  /** `toKeep` gives `undefined` for an answer that may be stale: the listing and the reply can lag apart. */
  private async remembered<T>(
    question: string,
    version: string,
    ask: () => Promise<T>,
    toKeep: (answer: T) => T | undefined,
  ): Promise<T> {
    const known = this.ledger.recall<T>(question, version);
    if (known) return known.answer;
    const answer = await ask();
    const kept = toKeep(answer);
    if (kept === undefined) this.ledger.forget(question);
    else this.ledger.record(question, version, kept);
    return answer;
  }

  override comments(item: Item): Promise<Comment[]> {
    if (item.state === 'closed' || item.commentCount === null) return super.comments(item);
    return this.remembered(
      `comments ${item.number}`,
      versionOf(item),
      () => super.comments(item),
      (comments) => (comments.length === item.commentCount ? comments.map(withoutConversation) : undefined),
    );
  }

  override events(item: Item): Promise<ItemEvent[]> {
    return this.remembered(
      `events ${item.number}`,
      versionOf(item),
      () => super.events(item),
      (events) => (item.labels.every((label) => placingEvent(events, label)) ? events : undefined),
    );
  }

  override reviews(pull: Pull): Promise<Review[]> {
    return this.remembered(
      `reviews ${pull.number}`,
      versionOf(pull),
      () => super.reviews(pull),
      (reviews) => (since(pull.updatedAt, new Date()) > SETTLED_AFTER_MS ? reviews : undefined),
    );
  }

  /** A closed issue stays as it is until it is listed as open again. */
  override async issue(number: number): Promise<Issue | undefined> {
    const open = (await this.openItems()).find((item) => item.number === number);
    const ask = async (): Promise<Issue | null> => (await super.issue(number)) ?? null;
    return (
      open ??
      (await this.remembered(`issue ${number}`, NOT_OPEN, ask, (issue) =>
        issue?.state === 'open' ? undefined : issue,
      )) ??
      undefined
    );
  }

  override openItems(): Promise<Issue[]> {
    return this.once('open items, checked against the ledger', async () => {
      const items = await super.openItems();
      for (const { number } of items) {
        this.ledger.recall(`issue ${number}`, NOT_OPEN);
        this.ledger.forget(`issue ${number}`);
      }
      return items;
    });
  }

  /** Only "yes" is taken from the ledger. Before a check is written, GitHub is asked. */
  override async showsCheck(sha: string, name: string, externalId: string): Promise<boolean> {
    const pulls = (await this.openPulls()).filter(({ head }) => head.sha === sha);
    const [question, version] = [`check ${sha}`, versionOf(...pulls)];
    if (this.ledger.recall(question, version)?.answer === externalId) return true;
    const shown = await super.showsCheck(sha, name, externalId);
    if (shown) this.ledger.record(question, version, externalId);
    else this.ledger.forget(question);
    return shown;
  }

  async wroteCheck(sha: string, externalId: string): Promise<void> {
    const pulls = (await this.openPulls()).filter(({ head }) => head.sha === sha);
    this.ledger.record(`check ${sha}`, versionOf(...pulls), externalId);
  }

  /** Not every write moves the item's time, an edit of a comment for one. */
  wroteOn(number: number): void {
    for (const subject of ['comments', 'events']) this.ledger.forget(`${subject} ${number}`);
  }
}
