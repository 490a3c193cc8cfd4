import type { Home } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { paragraphs } from '../../util/text/markdown.js';
import { sameName, shorten } from '../../util/text/words.js';
import type { RequestType, Squad, SquadRequest, Via } from '../types.js';
import { latestRecord } from './follow.js';
import { isOpen, loadRecord, type SentRecord } from './sent.js';

/** With these, an exchange of any length leaves room for the question in an issue. */
const MOST_TURNS = 5;
const QUESTION_CHARACTERS = 1000;
const ANSWER_CHARACTERS = 4000;

export interface Exchange extends Pick<SquadRequest, 'exchange' | 'earlier' | 'session' | 'origin'> {
  /** The request that is followed. */
  follows: string;
  via?: Via;
  type?: RequestType;
}

function retell({ question, delivery: { state, answer, reason } }: SentRecord): string {
  const reply = state === 'answered' ? answer : `(${state}: ${reason ?? 'no reason was given'})`;
  return `Question: ${shorten(question, QUESTION_CHARACTERS)}\n\nAnswer: ${shorten(reply?.trim() ?? '', ANSWER_CHARACTERS)}`;
}

function isSameSquad({ squad: asked }: SentRecord, squad: Squad): boolean {
  if (asked.path && squad.path) return asked.path === squad.path;
  return sameName(asked.name, squad.name) || (asked.url !== undefined && asked.url === squad.url);
}

/** What a follow-up to the request `id` carries over. */
export async function exchangeOf(id: string, squad: Squad, home: Home): Promise<Exchange> {
  const last = await latestRecord(id, home);
  if (!isSameSquad(last, squad)) {
    throw new UsageError(`${last.id} went to ${last.squad.name}, not ${squad.name}: ask that squad, or drop --follow`);
  }
  if (isOpen(last.delivery)) {
    throw new UsageError(
      `${last.id} is still ${last.delivery.state}: run \`squad-tower requests wait ${last.id}\` first`,
    );
  }
  const turns = [last];
  for (let before = last.follows; before && turns.length < MOST_TURNS; ) {
    // Deleting a record is how a request is forgotten.
    const record = await loadRecord(before, home).catch(() => undefined);
    if (record) turns.unshift(record);
    before = record?.follows;
  }
  return {
    follows: last.id,
    exchange: last.exchange ?? last.id,
    earlier: paragraphs('Earlier in this exchange, oldest first:', ...turns.map(retell)),
    session: last.delivery.session,
    origin: last.origin,
    via: last.via === 'read' ? undefined : last.via,
    type: last.type,
  };
}
