import { DAY_MS, since } from '../../util/time.js';
import type { Item } from './model.js';

const IDLE_AFTER_MS = 14 * DAY_MS;

/** An idle issue gets no comment and no team label, so that installing does not flood an old backlog. */
export function isIdle({ updatedAt }: Item, now: Date): boolean {
  return since(updatedAt, now) > IDLE_AFTER_MS;
}
