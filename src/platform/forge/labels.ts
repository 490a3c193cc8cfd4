import { sameName } from '../../util/text/words.js';
import type { Item, ItemEvent } from './model.js';

export const LONGEST_LABEL = 50;
export const REQUEST_LABEL = 'squad:cross-squad';

/** GitHub refuses a longer name, on every try. */
export function canBeLabel(name: string): boolean {
  return name !== '' && Array.from(name).length <= LONGEST_LABEL;
}

export function hasLabel(item: Pick<Item, 'labels'>, name: string): boolean {
  return item.labels.some((label) => sameName(label, name));
}

/** The latest time that the label was put on, or taken off. */
export function lastLabelEvent(
  events: readonly ItemEvent[],
  kind: 'labeled' | 'unlabeled',
  name: string,
): ItemEvent | undefined {
  return events.findLast((event) => event.kind === kind && sameName(event.label ?? '', name));
}

/** For a label that the item has: the event that put it on. `undefined` while the events lag behind the item. */
export function placingEvent(events: readonly ItemEvent[], name: string): ItemEvent | undefined {
  const last = events.findLast(({ label }) => sameName(label ?? '', name));
  return last?.kind === 'labeled' ? last : undefined;
}
