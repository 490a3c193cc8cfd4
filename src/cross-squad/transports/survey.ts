import pMap from 'p-map';
import pTimeout from 'p-timeout';
import { TowerError } from '../../util/errors.js';
import type { Problem } from '../../util/problem.js';
import { mergeSquads } from '../squads/merge-squads.js';
import { REACH_TIMEOUT_MS, remoteManifest } from '../squads/remote-manifest.js';
import { reach } from './reach.js';
import { knownSquads, withCloneUrl } from '../squads/resolve.js';
import type { Home } from '../../util/environment.js';
import type { Availability, Squad } from '../types.js';

export interface ListedSquad {
  name: string;
  aliases: string[];
  path: string | null;
  url: string | null;
  ref: string | null;
  repository: string | null;
  a2a: string | null;
  description: string | null;
  capabilities: string[];
  sources: string[];
  transports: Availability[];
}

export interface Survey {
  squads: ListedSquad[];
  problems: Problem[];
}

export interface SurveyOptions {
  /** Also find the squads in this GitHub organisation's repositories. */
  org?: string;
  /** How long to wait for each answer from a remote. */
  timeoutMs?: number;
  onProgress?: (message: string) => void;
}

const SQUADS_AT_ONCE = 6;

/** Why a card cannot be read is told by the a2a transport. */
async function cardFacts(
  { a2a }: Squad,
  { env }: Home,
): Promise<Pick<Squad, 'description' | 'capabilities'> | undefined> {
  if (!a2a) return undefined;
  const { readCard, capabilitiesOn } = await import('../squads/a2a-client.js');
  const card = await readCard(a2a, env).catch(() => undefined);
  return card && { description: card.description || undefined, capabilities: capabilitiesOn(card) };
}

async function squadsToList(home: Home, { org, onProgress }: SurveyOptions): ReturnType<typeof knownSquads> {
  const known = await knownSquads(home);
  if (org === undefined) return known;
  const { organisationSquads } = await import('../squads/discover-org.js');
  const found = await organisationSquads(org, home, onProgress);
  const { squads } = mergeSquads([...known.squads, ...found.squads]);
  return { squads, problems: [...known.problems, ...found.problems] };
}

/** Every known squad, with what it can do and how it can be reached now. */
export async function surveySquads(home: Home, options: SurveyOptions = {}): Promise<Survey> {
  const { timeoutMs = REACH_TIMEOUT_MS } = options;
  const known = await squadsToList(home, options);
  const rows = await pMap(
    known.squads,
    async (listed) => {
      const squad = await pTimeout(withCloneUrl(listed, home), { milliseconds: timeoutMs, fallback: () => listed });
      const remote = remoteManifest(squad, home, timeoutMs);
      async function tryRead(): Promise<void> {
        const { failure } = await remote;
        if (failure) throw new TowerError(failure);
      }
      const [transports, { manifest, problems }, card] = await Promise.all([
        reach(squad, home, timeoutMs, tryRead),
        remote,
        pTimeout(cardFacts(squad, home), { milliseconds: timeoutMs, message: false }),
      ]);
      const row: ListedSquad = {
        name: squad.name,
        aliases: squad.aliases,
        path: squad.path ?? null,
        url: squad.url ?? null,
        ref: squad.ref ?? null,
        repository: squad.repository ?? null,
        a2a: squad.a2a ?? null,
        description: manifest?.description ?? card?.description ?? squad.description ?? null,
        capabilities: manifest?.capabilities ?? card?.capabilities ?? squad.capabilities,
        sources: squad.sources,
        transports,
      };
      return { row, problems };
    },
    { concurrency: SQUADS_AT_ONCE },
  );
  return {
    squads: rows.map(({ row }) => row),
    problems: [...known.problems, ...rows.flatMap((each) => each.problems)],
  };
}
