import { existsSync } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import pTimeout from 'p-timeout';
import { SQUAD_FOLDERS } from '../../platform/squad/squad-folder.js';
import type { Home } from '../../util/environment.js';
import { messageOf, TowerError } from '../../util/errors.js';
import type { Problem } from '../../util/problem.js';
import type { Squad } from '../types.js';
import { samePlace } from './merge-squads.js';
import { homeRoot, knownSquads, ownSquad, type Scope } from './resolve.js';

export interface VisitOptions extends Scope {
  /** Visited too, each in place of a known squad at its address. */
  also?: readonly Squad[];
  /** For each squad. */
  timeoutMs?: number;
  onProgress?: (message: string) => void;
}

export interface Visits<T> {
  /** In the order in which the squads are listed, ours first. */
  visited: { squad: Squad; value: T }[];
  failed: { squad: Squad; reason: string }[];
  /** Of the files that list squads. */
  problems: Problem[];
}

export const SQUADS_AT_ONCE = 8;
const VISIT_TIMEOUT_MS = 60_000;

/** Those that are known, and the one that we run in if it has a roster. */
async function withOurs(home: Home, scope: Scope): Promise<{ squads: Squad[]; problems: Problem[] }> {
  const [known, own] = await Promise.all([knownSquads(home, scope), ownSquad(home)]);
  const hasRoster = SQUAD_FOLDERS.some((folder) => existsSync(join(homeRoot(home), folder, 'team.md')));
  const isMissing = hasRoster && !known.squads.some((squad) => samePlace(squad, own));
  return isMissing ? { ...known, squads: [own, ...known.squads] } : known;
}

/** Calls `visit` for every squad, several at a time. One that fails or stays silent stops no other. */
export async function visitSquads<T>(
  home: Home,
  visit: (squad: Squad) => Promise<T>,
  { timeoutMs = VISIT_TIMEOUT_MS, onProgress, also = [], ...scope }: VisitOptions = {},
): Promise<Visits<T>> {
  const { squads: known, problems } = await withOurs(home, scope);
  const squads = [...known.filter((squad) => !also.some((other) => samePlace(squad, other))), ...also];
  const message = new TowerError(`no answer in ${timeoutMs / 1000} seconds: check the address and the network`);
  const outcomes = await pMap(
    squads,
    async (squad, index): Promise<{ squad: Squad; value: T } | { squad: Squad; reason: string }> => {
      onProgress?.(`Reading ${squad.name}, ${index + 1} of ${squads.length}`);
      try {
        return { squad, value: await pTimeout(visit(squad), { milliseconds: timeoutMs, message }) };
      } catch (error) {
        return { squad, reason: messageOf(error) };
      }
    },
    { concurrency: SQUADS_AT_ONCE },
  );
  return {
    visited: outcomes.filter((outcome) => 'value' in outcome),
    failed: outcomes.filter((outcome) => 'reason' in outcome),
    problems,
  };
}
