import { randomBytes } from 'node:crypto';
import type { Environment } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { limits } from '../../util/limits.js';
import { dayOf } from '../../util/time.js';
import { parseReference } from '../../platform/forge/references.js';
import { DEFAULT_TYPE } from './plan.js';
import type { RequestType, SquadRequest } from '../types.js';

export interface Question {
  question?: string;
  /** Follows the question after a blank line, untouched. It is never recorded. */
  input?: string;
  type?: RequestType;
  priority?: SquadRequest['priority'];
  /** A member or a role. */
  member?: string;
  /** `owner/name#12`, or an issue's address. */
  origin?: string;
}

/** What is the same for every squad that is asked. */
export type Draft = Omit<SquadRequest, 'id' | 'from' | 'to' | 'createdAt'>;

export function draftOf(
  { question = '', input = '', type, priority, member, origin }: Question,
  env: Environment,
): Draft {
  if (!question.trim() && !input.trim()) {
    throw new UsageError('Nothing to ask: give a question, pipe text in, or both');
  }
  return {
    type: type ?? DEFAULT_TYPE,
    priority: priority ?? 'normal',
    text: [question.trim() && question, input].filter(Boolean).join('\n\n'),
    routingHint: member?.trim() || undefined,
    origin: origin === undefined ? undefined : originOf(origin),
    hops: nextHop(env),
  };
}

export function address(draft: Draft, from: string, to: string): SquadRequest {
  const now = new Date();
  return { ...draft, id: `${dayOf(now)}-${randomBytes(5).toString('hex')}`, from, to, createdAt: now.toISOString() };
}

/** An agent finds the hops of the request that it is answering in SQUAD_TOWER_HOPS. */
export function nextHop(env: Environment): number {
  const made = env['SQUAD_TOWER_HOPS']?.trim() || '0';
  if (!/^\d+$/.test(made)) throw new UsageError(`SQUAD_TOWER_HOPS must be a whole number, not "${made}"`);
  if (Number(made) >= limits.requestHops) {
    throw new UsageError(
      `Refused: this request would pass the limit of ${limits.requestHops} hops between squads (SQUAD_TOWER_HOPS is ${made}); answer without asking further`,
    );
  }
  return Number(made) + 1;
}

function originOf(text: string): string {
  const reference = parseReference(text.trim(), '');
  if (!reference?.repository || reference.number === 0) {
    throw new UsageError(`The origin "${text}" is not an issue: write it as owner/name#12`);
  }
  return `${reference.repository}#${reference.number}`;
}
