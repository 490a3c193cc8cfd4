import { sameName } from '../../util/text/words.js';
import { referenceIn, wishIn } from './addressing.js';
import type { ChannelMessage } from './graph.js';
import type { BridgeState } from './state.js';

/** A message can appear in Graph's listing after a newer one did. */
const OVERLAP_MS = 5 * 60_000;

export interface Audience {
  name: string;
  /** User ids. A display name proves nothing, since two people can share one. */
  senders: readonly string[];
}

export function isListed({ senders }: Audience, userId: string): boolean {
  return senders.some((sender) => sameName(sender.trim(), userId));
}

/** Moves new messages for us into `waiting`, and gives those whose senders are not listed. */
export function takeIn(
  state: BridgeState,
  reading: NonNullable<BridgeState['reading']>,
  messages: readonly ChannelMessage[],
  audience: Audience,
): { id: string; name: string }[] {
  const seen = new Map(Object.entries(reading.seen));
  const refused: { id: string; name: string }[] = [];
  let start = Date.parse(reading.from);
  const earliest = start;
  for (const { from, ...message } of messages) {
    const reference = referenceIn(message.text);
    // It arrived, although we crashed or the response was lost before we knew.
    state.outgoing = state.outgoing.filter((post) => post.reference !== reference);
    const time = Date.parse(message.createdAt);
    if (!(time >= earliest) || seen.has(message.id)) continue;
    seen.set(message.id, message.createdAt);
    // By Graph's clock, not ours.
    start = Math.max(start, time - OVERLAP_MS);
    if (reference !== undefined || !from || !wishIn(message.text, audience.name)) continue;
    if (isListed(audience, from.id)) state.waiting.push({ ...message, from, attempts: 0 });
    else refused.push(from);
  }
  state.reading = {
    from: new Date(start).toISOString(),
    seen: Object.fromEntries([...seen].filter(([, createdAt]) => Date.parse(createdAt) >= start)),
  };
  return refused;
}
