import { readCrew, routeToMember } from '../../analysis/routing/member.js';
import { claim, type Lease } from '../../platform/git/claim.js';
import type { Git } from '../../platform/git/git.js';
import type { Home } from '../../util/environment.js';
import { messageOf } from '../../util/errors.js';
import { limits, MEGABYTE } from '../../util/limits.js';
import { paragraphs } from '../../util/text/markdown.js';
import { shorten } from '../../util/text/words.js';
import { anySignal } from '../../util/waiting.js';
import { type Answer, answerRequest } from '../answer/answer.js';
import { withSquadFiles } from '../squads/open-squad.js';
import type { Incoming, SendOptions, Via, Work } from '../types.js';

export interface Worker extends SendOptions {
  home: Home;
  /** At the top of the squad's checkout. */
  git: Git;
  holder: string;
  /** The pause after a look that found nothing. */
  intervalMs?: number;
  leaseMs?: number;
}

export interface Handled extends Work {
  id: string;
  via: Via;
  from: string;
  member: string | null;
  /** `failed`: the sender was told so. `dropped`: it was no longer ours to answer. `undelivered`: it still waits. */
  outcome: 'answered' | 'failed' | 'dropped' | 'undelivered';
  reason?: string;
}

type Ending = Pick<Handled, 'outcome' | 'reason' | keyof Work>;

const PARTIAL_ANSWER_CHARACTERS = 20_000;

function failureOf({ outcome, answer, reason }: Answer): string | undefined {
  if (outcome !== 'answered') return reason ?? `the agent ${outcome}`;
  if (!answer.trim()) return 'the agent printed nothing';
  if (Buffer.byteLength(answer) <= limits.dataFileBytes) return undefined;
  return `the answer is past the limit of ${limits.dataFileBytes / MEGABYTE} MB`;
}

async function route({ request }: Incoming, { home, git }: Worker): Promise<string | null> {
  const here = { name: request.to, path: git.folder, capabilities: [], sources: [] };
  const crew = await withSquadFiles(here, home, readCrew);
  return routeToMember(crew, { text: request.text, hint: request.routingHint }).member?.name ?? null;
}

async function runAndAnswer(incoming: Incoming, member: string | null, held: Lease, worker: Worker): Promise<Ending> {
  const { request } = incoming;
  const { git, home, onProgress } = worker;
  const signal = anySignal(held.lost, worker.signal);
  onProgress?.(`${request.id} from ${request.from}: ${member ?? 'the squad'} is working on it`);
  const result = await answerRequest(request, git.folder, home, {
    ...worker,
    member: member ?? undefined,
    signal,
    isStillWanted: () => incoming.isStillWanted(),
    onProgress: (message) => onProgress?.(`${request.id}: ${message}`),
  });
  const work = { branch: result.branch, pullRequest: result.pullRequest };
  if (!signal.aborted && !(await incoming.isStillWanted())) {
    return { outcome: 'dropped', reason: 'it was cancelled, changed or answered meanwhile', ...work };
  }
  if (signal.aborted) {
    return {
      outcome: 'dropped',
      reason: held.lost.aborted ? messageOf(held.lost.reason) : 'the worker was stopped',
      ...work,
    };
  }
  const reason = failureOf(result);
  if (reason === undefined) {
    const text = result.reason ? paragraphs(result.answer.trimEnd(), `(${result.reason})`) : result.answer;
    await incoming.answer({ state: 'answered', text, member, ...work });
    return { outcome: 'answered', reason: result.reason, ...work };
  }
  const text = paragraphs(reason, shorten(result.answer.trim(), PARTIAL_ANSWER_CHARACTERS));
  await incoming.answer({ state: 'failed', text, member, ...work });
  return { outcome: 'failed', reason, ...work };
}

/** `undefined` when another worker has it, or it no longer waits. */
export async function workOn(incoming: Incoming, worker: Worker): Promise<Handled | undefined> {
  const held = await claim(worker.git, incoming.claimName, worker.holder, { leaseMs: worker.leaseMs });
  if (!held) return undefined;
  const { id, from } = incoming.request;
  let member: string | null = null;
  let ending: Ending | undefined;
  try {
    member = await route(incoming, worker);
    if (await incoming.isStillWanted()) ending = await runAndAnswer(incoming, member, held, worker);
  } catch (error) {
    ending = { outcome: worker.signal?.aborted ? 'dropped' : 'undelivered', reason: messageOf(error) };
  }
  const isSettled = ending?.outcome === 'answered' || ending?.outcome === 'failed';
  await (isSettled ? held.finish() : held.release()).catch((error: unknown) =>
    worker.onProgress?.(`${id}: its claim is left to run out: ${messageOf(error)}`),
  );
  return ending && { id, via: incoming.via, from, member, ...ending };
}
