import type { Home } from '../../util/environment.js';
import { describeProblem } from '../../util/problem.js';
import { findAgent, requestSettings } from '../agents/find.js';
import { promptFor } from '../agents/prompt.js';
import { runAgent } from '../agents/run.js';
import type { Listeners } from '../agents/transcript.js';
import type { AgentResult } from '../agents/types.js';
import type { SendOptions, Session, SquadRequest, Work } from '../types.js';
import { doTask } from './task.js';

export interface Answer extends Omit<AgentResult, 'session'>, Work {
  session?: Session;
}

interface AnswerOptions extends SendOptions, Listeners {
  member?: string;
  isStillWanted?: () => Promise<boolean>;
}

/** Has the squad in `checkout` work on a request, as `member` if one was chosen. Every transport's agent starts here. */
export async function answerRequest(
  request: SquadRequest,
  checkout: string,
  home: Home,
  { member, signal, onProgress, onText, isStillWanted = async () => true, ...options }: AnswerOptions,
): Promise<Answer> {
  const { env, cwd } = home;
  const { agent, deliver, problems } = await requestSettings(checkout);
  for (const problem of problems) onProgress?.(describeProblem(problem));
  const { kind } = await findAgent(env, cwd, agent);
  let place = '';
  function run(folder: string): Promise<AgentResult> {
    // A session remembers its folder, so a task must not go on in one that began in the checkout.
    place = `${kind} ${folder}`;
    return runAgent({
      agent,
      folder,
      prompt: promptFor(request, member),
      session: request.session?.place === place ? request.session.id : undefined,
      promptInSession: promptFor({ ...request, earlier: undefined }, member),
      env,
      cwd,
      hops: request.hops,
      options,
      signal,
      onProgress,
      onText,
    });
  }
  const note = (message: string): void => onProgress?.(message);
  const { session, ...result } =
    request.type === 'task_delegation'
      ? await doTask({ request, folder: checkout, deliver, run, isStillWanted, note }, home)
      : await run(checkout);
  return session === undefined ? result : { ...result, session: { id: session, place } };
}
