import type { Home } from '../../util/environment.js';
import { messageOf, TowerError } from '../../util/errors.js';
import { withScratchFolder } from '../../util/scratch.js';
import { isAlive, lastWorker } from '../mailbox/worker-presence.js';
import { transportFor } from '../transports/index.js';
import { reach } from '../transports/reach.js';
import type { Availability, RequestType, Squad, Via } from '../types.js';
import { decide, type TransportChoice } from './choose-transport.js';

export interface Wish {
  via?: Via;
  type?: RequestType;
  /** What was piped in. */
  input?: string;
  follow?: string;
}

export interface Plan extends TransportChoice {
  squad: string;
  type: RequestType;
  transports: Availability[];
  worker: { holder: string; seenAt: string; alive: boolean } | null;
}

export const DEFAULT_TYPE: RequestType = 'knowledge_query';

/** How a request would travel, and why. It sends nothing and leaves nothing behind, not even in the cache. */
export function explain(squad: Squad, home: Home, wish: Wish = {}): Promise<Plan> {
  return withScratchFolder((cacheFolder) => planFor(squad, { ...home, cacheFolder }, wish));
}

async function planFor(squad: Squad, home: Home, { via, type = DEFAULT_TYPE, input, follow }: Wish): Promise<Plan> {
  const transports = await reach(squad, home);
  const plan = { squad: squad.name, type, transports, worker: null };
  const factOf = (wanted: Via): Availability | undefined => transports.find((fact) => fact.via === wanted);
  if (via) {
    const fact = factOf(via);
    if (!fact?.open) return { ...plan, via: null, reasons: [`Not ${via}: ${fact?.reason}`] };
    return { ...plan, via, reasons: [`--via ${via} was given.`] };
  }
  const doubts: string[] = [];
  const seen = factOf('file')?.open
    ? await lastWorker(squad, home).catch((error: unknown) => {
        doubts.push(`Could not look for a worker: ${messageOf(error)}`);
      })
    : undefined;
  const worker = seen
    ? {
        holder: seen.holder,
        seenAt: seen.seenAt.toISOString(),
        alive: isAlive(seen.seenAt),
      }
    : null;
  const needsAgent = Boolean(input?.trim() || follow);
  const decision = decide({ availability: transports, type, workerAlive: worker?.alive ?? false, needsAgent });
  return { ...plan, worker, via: decision.via, reasons: [...doubts, ...decision.reasons] };
}

/** Like `explain`, but it looks no further than it must, and throws when there is no way. */
export async function choose(squad: Squad, home: Home, wish: Wish): Promise<{ via: Via; reasons: string[] }> {
  const first = wish.via ?? 'sync';
  const fact = await (await transportFor(first)).availability(squad, home);
  if (wish.via) {
    if (!fact.open) throw new TowerError(`Cannot ask ${squad.name} by ${first}: ${fact.reason}`);
    return { via: first, reasons: [] };
  }
  // A question that an agent can answer here needs no look at the network, whatever a worker might do.
  const atBest = [fact, { via: 'file', open: true, reason: '' } as const];
  const quick = decide({ availability: atBest, type: wish.type ?? DEFAULT_TYPE, workerAlive: true });
  const { via, reasons } = quick.via === 'sync' ? quick : await planFor(squad, home, wish);
  if (via) return { via, reasons };
  const sentences = reasons.map((reason) => reason.replace(/\.?$/, '.'));
  throw new TowerError(`Cannot ask ${squad.name}. ${sentences.join(' ')}`);
}
