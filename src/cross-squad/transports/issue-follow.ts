import { executeOrThrow } from '../../engine/execute.js';
import { forgeNamed, sourcesOf } from '../../engine/open-forge.js';
import { isPastHopLimit, type RequestStatus, readRequestStatus } from '../../features/requests/status.js';
import { defaultConfig } from '../../platform/config/schema.js';
import { loadSettings } from '../../platform/config/settings.js';
import { absentIf } from '../../platform/forge/errors.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Actor, Issue } from '../../platform/forge/model.js';
import { parseReference } from '../../platform/forge/references.js';
import type { Sources } from '../../platform/forge/sources.js';
import { Git } from '../../platform/git/git.js';
import { answerText, answerWork, REQUEST_LABEL } from '../../platform/squad/request-format.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { withoutJoiners } from '../../util/text/quote.js';
import { sameName } from '../../util/text/words.js';
import { withSquadFiles } from '../squads/open-squad.js';
import type { Delivery, Sent } from '../types.js';
import { readFailure, roundOf } from './issue-failure.js';

/** For reading and writing issues, which needs no mirror. */
export function sourcesFor(forge: Forge, home: Home): Sources {
  return sourcesOf({ forge, mirror: { git: new Git(home.cwd) } });
}

async function closerOf(forge: Forge, issue: Issue): Promise<string> {
  return (await forge.issues.events(issue)).findLast(({ kind }) => kind === 'closed')?.actor.login ?? '';
}

/**
 * GitHub tells only writers who else may write. Any other sender believes whoever closed the issue, which takes a role
 * in the repository. This finds an answer, and never authorises anything.
 */
function asSender(forge: Forge, followed: Issue): Forge {
  const canWrite = async (login: string): Promise<boolean> =>
    (await forge.people.canWrite(login).catch(absentIf('forbidden'))) ??
    (!sameName(login, followed.author.login) && sameName(login, await closerOf(forge, followed)));
  const mayCarryOurMarker = async (author: Actor): Promise<boolean> =>
    (await forge.people.speaksForUs(author)) || canWrite(author.login);
  return { ...forge, people: { ...forge.people, canWrite, mayCarryOurMarker } };
}

async function openIssue({ id, location = '' }: Sent, home: Home): Promise<{ forge: Forge; issue: Issue }> {
  const reference = parseReference(location, '');
  if (!reference?.repository) throw new TowerError(`no issue is recorded for request ${id}`);
  const forge = await forgeNamed(home.env, reference.repository);
  const issue = await forge.issues.get(reference.number);
  if (!issue) throw new TowerError(`${location} was deleted, or this token may not read it`);
  return { forge: asSender(forge, issue), issue };
}

function whyPending({ issue, request, authorised, state }: RequestStatus): string {
  if (!hasLabel(issue, REQUEST_LABEL)) return `someone with write access there must label it ${REQUEST_LABEL}`;
  if (isPastHopLimit(request)) return 'it is past the limit of hops, so no worker takes it';
  if (!authorised) return 'it may need `/tower accept` from someone with write access there';
  return state === 'overdue' ? 'it is overdue' : 'it waits for a worker or a person';
}

async function deliveryOf(forge: Forge, status: RequestStatus): Promise<Delivery> {
  const { issue, state, answer } = status;
  if (state === 'declined') {
    if (sameName(await closerOf(forge, issue), issue.author.login)) {
      return { state: 'cancelled', reason: 'its sender closed it' };
    }
    return { state, reason: `it was closed as ${issue.stateReason === 'duplicate' ? 'a duplicate' : 'not planned'}` };
  }
  if (answer)
    return { state: 'answered', answer: withoutJoiners(answerText(answer) ?? answer.body), ...answerWork(answer) };
  if (state === 'answered') return { state, answer: '', reason: 'it was closed as completed, without an answer' };
  const failure = await readFailure(forge, issue, await roundOf(forge, issue));
  return failure === undefined
    ? { state: 'pending', reason: whyPending(status) }
    : { state: 'failed', reason: failure.reason, branch: failure.branch };
}

async function readDelivery(forge: Forge, issue: Issue, sent: Sent, home: Home): Promise<Delivery> {
  // The squad's files are fetched only when its list of senders can matter.
  const needsSenders = issue.state === 'open' && !(await forge.people.canWrite(issue.author.login));
  const config = needsSenders ? (await withSquadFiles(sent.squad, home, loadSettings)).config : defaultConfig();
  const status = await readRequestStatus(sourcesFor(forge, home), issue, config, new Date());
  return { ...(await deliveryOf(forge, status)), location: issue.url };
}

export async function followIssue(sent: Sent, home: Home): Promise<Delivery> {
  const { forge, issue } = await openIssue(sent, home);
  return readDelivery(forge, issue, sent, home);
}

/** A request that has its answer, or is closed, stays as it is. */
export async function cancelIssue(sent: Sent, home: Home): Promise<Delivery> {
  const { forge, issue } = await openIssue(sent, home);
  const delivery = await readDelivery(forge, issue, sent, home);
  if (issue.state === 'closed' || delivery.state === 'answered') return delivery;
  await executeOrThrow({ kind: 'close-issue', number: issue.number, reason: 'not_planned' }, sourcesFor(forge, home));
  return { state: 'cancelled', reason: 'it was closed as not planned', location: issue.url };
}
