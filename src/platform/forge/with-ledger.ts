import { createHash } from 'node:crypto';
import { since } from '../../util/time.js';
import type { Forge } from './forge.js';
import { placingEvent } from './labels.js';
import type { Ledger } from './ledger.js';
import type { Comment, Issue, Item } from './model.js';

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
export function withLedger(forge: Forge, ledger: Ledger): Forge {
  const { changes, issues, writes } = forge;

  /** `toKeep` gives `undefined` for an answer that may be stale: the listing and the reply can lag apart. */
  async function remembered<T>(
    question: string,
    version: string,
    ask: () => Promise<T>,
    toKeep: (answer: T) => T | undefined,
  ): Promise<T> {
    const known = ledger.recall<T>(question, version);
    if (known) return known.answer;
    const answer = await ask();
    const kept = toKeep(answer);
    if (kept === undefined) ledger.forget(question);
    else ledger.record(question, version, kept);
    return answer;
  }

  let listed: Promise<Issue[]> | undefined;
  function open(): Promise<Issue[]> {
    listed ??= issues.open().then((items) => {
      for (const { number } of items) {
        ledger.recall(`issue ${number}`, NOT_OPEN);
        ledger.forget(`issue ${number}`);
      }
      return items;
    });
    return listed;
  }

  async function checkVersion(sha: string): Promise<string> {
    return versionOf(...(await changes.open()).filter(({ head }) => head.sha === sha));
  }

  return {
    ...forge,
    issues: {
      ...issues,
      open,
      /** A closed issue stays as it is until it is listed as open again. */
      async get(number) {
        const item = (await open()).find((each) => each.number === number);
        const ask = async (): Promise<Issue | null> => (await issues.get(number)) ?? null;
        const toKeep = (issue: Issue | null): Issue | null | undefined => (issue?.state === 'open' ? undefined : issue);
        return item ?? (await remembered(`issue ${number}`, NOT_OPEN, ask, toKeep)) ?? undefined;
      },
      comments(item) {
        if (item.state === 'closed' || item.commentCount === null) return issues.comments(item);
        return remembered(
          `comments ${item.number}`,
          versionOf(item),
          () => issues.comments(item),
          (comments) => (comments.length === item.commentCount ? comments.map(withoutConversation) : undefined),
        );
      },
      events: (item) =>
        remembered(
          `events ${item.number}`,
          versionOf(item),
          () => issues.events(item),
          (events) => (item.labels.every((label) => placingEvent(events, label)) ? events : undefined),
        ),
    },
    changes: {
      ...changes,
      reviews: (pull) =>
        remembered(
          `reviews ${pull.number}`,
          versionOf(pull),
          () => changes.reviews(pull),
          (reviews) => (since(pull.updatedAt, new Date()) > SETTLED_AFTER_MS ? reviews : undefined),
        ),
      /** Only "yes" is taken from the ledger. Before a check is written, the forge is asked. */
      async showsCheck(sha, externalId) {
        const [question, version] = [`check ${sha}`, await checkVersion(sha)];
        if (ledger.recall(question, version)?.answer === externalId) return true;
        const shown = await changes.showsCheck(sha, externalId);
        if (shown) ledger.record(question, version, externalId);
        else ledger.forget(question);
        return shown;
      },
    },
    writes: {
      async make(effect) {
        const following = await writes.make(effect);
        if (effect.kind === 'check')
          ledger.record(`check ${effect.sha}`, await checkVersion(effect.sha), effect.externalId);
        return following;
      },
    },
  };
}

/** Not every write moves the item's time, an edit of a comment for one. */
export function forgetItem(ledger: Ledger, number: number): void {
  for (const subject of ['comments', 'events']) ledger.forget(`${subject} ${number}`);
}
