import type { LeftOut } from '../../../analysis/changes/facts.js';
import { UsageError } from '../../../util/errors.js';

export interface DormantFlags {
  all?: boolean;
  active?: boolean;
}

/** A program gets every branch unless it asks for fewer, and people get those that are being worked on. */
export function leftOutFor(reader: 'people' | 'program', { all, active }: DormantFlags): (keyof LeftOut)[] {
  if (all && active) throw new UsageError('give --all or --active, not both');
  if (reader === 'program') return active ? ['dormant'] : [];
  return all ? ['longLived'] : ['longLived', 'dormant'];
}
