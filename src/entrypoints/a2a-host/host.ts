import { once } from 'node:events';
import { access, constants } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import type { AgentCard } from '@a2a-js/sdk';
import { readCrew, routeToMember } from '../../analysis/routing/member.js';
import { findAgentOf } from '../../cross-squad/agents/find.js';
import { answerRequest } from '../../cross-squad/answer/answer.js';
import { withSquadFiles } from '../../cross-squad/squads/open-squad.js';
import { readSquad } from '../../cross-squad/squads/profile.js';
import { homeRoot, ownSquad } from '../../cross-squad/squads/resolve.js';
import { syncTransport } from '../../cross-squad/transports/sync.js';
import type { AgentOptions, Squad } from '../../cross-squad/types.js';
import { type Home, stateFolder } from '../../util/environment.js';
import { messageOf, TowerError, UsageError } from '../../util/errors.js';
import { isLoopback, listen } from '../../util/serving.js';
import { atMost } from '../../util/waiting.js';
import { callersFrom, TOKENS_VARIABLE } from './access.js';
import { cardOf } from './card.js';
import { routesOf } from './routes.js';
import { Scheduler, type SchedulerOptions } from './scheduler.js';
import { digestOf, openStore } from './store.js';

export interface HostOptions extends Pick<SchedulerOptions, 'concurrency' | 'queue' | 'keep' | 'log'> {
  host: string;
  port: number;
  publicUrl?: string;
  agent: AgentOptions;
  /** The operator's word for a SQUAD_TOWER_AGENT, whose tools we cannot see. */
  agentIsReadOnly?: boolean;
}

export interface Host {
  name: string;
  url: string;
  stop(): Promise<void>;
}

const LAST_WORDS_MS = 500;

function runnerFor(squad: Squad, folder: string, home: Home, options: AgentOptions): SchedulerOptions['run'] {
  return async ({ id, contextId, createdAt, request }, signal, listeners) => {
    const crew = await withSquadFiles(squad, home, readCrew);
    const { member } = routeToMember(crew, { text: request.text, hint: request.routingHint });
    const run = { ...options, ...listeners, member: member?.name, signal };
    return answerRequest({ ...request, id, createdAt, exchange: contextId, to: squad.name }, folder, home, run);
  };
}

async function isReadOnly(root: string, home: Home, { agent, agentIsReadOnly = false }: HostOptions): Promise<boolean> {
  if ((await findAgentOf(root, home)).kind !== 'copilot') return agentIsReadOnly;
  // A trusted repository's hooks run commands.
  return !agent.allowTools?.length && !agent.trust;
}

/** Serves the squad in which `home` stands. */
export async function startHost(home: Home, options: HostOptions): Promise<Host> {
  const { publicUrl, log } = options;
  const callers = callersFrom(home.env);
  const onLoopback = isLoopback(options.host);
  if (callers.length === 0 && (!onLoopback || publicUrl)) {
    throw new UsageError(
      `Other machines could run this squad's agent at ${publicUrl ?? options.host}: set ${TOKENS_VARIABLE} to NAME=TOKEN for each caller, or stay on loopback`,
    );
  }
  const squad = await ownSquad(home);
  const root = squad.path ?? homeRoot(home);
  async function cardAt(url: string): Promise<AgentCard> {
    return cardOf(await ownSquad(home), await readSquad(squad, home), url, callers.length > 0);
  }
  const firstCard = await cardAt('').catch((error: unknown) => {
    throw error instanceof TowerError ? new UsageError(error.message) : error;
  });
  const agent = await syncTransport.availability(squad, home);
  if (!agent.open) log(`warning: every task will fail, since ${agent.reason}`);

  const folder = join(stateFolder(home), 'hosts', digestOf(root));
  async function fault(): Promise<string | undefined> {
    if (!(await syncTransport.availability(squad, home)).open) return "the squad's agent or its roster is missing";
    return access(folder, constants.W_OK).then(
      () => undefined,
      () => 'tasks cannot be stored',
    );
  }
  const store = await openStore(folder, log);
  const run = runnerFor(squad, root, home, options.agent);
  const scheduler = new Scheduler({ ...options, store, run, readOnly: await isReadOnly(root, home, options) });
  await scheduler.recover();
  const server = createServer(routesOf({ scheduler, callers, onLoopback, publicUrl, cardAt, firstCard, fault, log }));
  const url = await listen(server, options.host, options.port).catch(async (error: unknown) => {
    await store.close();
    throw new TowerError(`Cannot listen (${messageOf(error)}): choose another --port or --host`);
  });
  scheduler.start();
  return {
    name: squad.name,
    url,
    async stop() {
      await scheduler.stop();
      await atMost(LAST_WORDS_MS, once(server.close(), 'close'));
      server.closeAllConnections();
      await store.close();
    },
  };
}
