import { TowerError } from '../../util/errors.js';
import { defaultConfig } from '../../platform/config/schema.js';
import { loadSettings } from '../../platform/config/settings.js';
import { Git } from '../../platform/git/git.js';
import { connectionFrom } from '../../platform/github/connection.js';
import { hasStatus } from '../../platform/github/errors.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import { RepoReader } from '../../platform/github/reader.js';
import { parseReference } from '../../platform/forge/references.js';
import { parseRepoName } from '../../platform/forge/repo-name.js';
import { apply } from '../../engine/apply.js';
import { answerText, REQUEST_LABEL } from '../../platform/squad/request-format.js';
import { isPastHopLimit, type RequestStatus, readRequestStatus } from '../../features/requests/status.js';
import type { Sources } from '../../features/shared/snapshot.js';
import { withoutJoiners } from '../../util/text/quote.js';
import { sameName } from '../../util/text/words.js';
import { readFailure, roundOf } from './issue-failure.js';
import { withSquadFiles } from '../squads/open-squad.js';
import type { Home } from '../../util/environment.js';
import type { Delivery, Sent } from '../types.js';

/** For reading and writing issues, which needs no mirror. */
export function sourcesFor(github: RepoReader, home: Home): Sources {
  function elsewhere(repository: string): Promise<RepoReader> {
    if (sameName(repository, `${github.name.owner}/${github.name.repo}`)) return Promise.resolve(github);
    return github.once(`reader ${repository.toLowerCase()}`, () =>
      Promise.resolve(new RepoReader(github.connection, parseRepoName(repository))),
    );
  }
  return { github, git: new Git(home.cwd), elsewhere, thorough: false };
}

async function closerOf(github: RepoReader, issue: Issue): Promise<string> {
  return (await github.events(issue)).findLast(({ kind }) => kind === 'closed')?.actor.login ?? '';
}

/**
 * GitHub tells only writers who else may write. Any other sender believes whoever closed the issue, which takes a role
 * in the repository. This finds an answer, and never authorises anything.
 */
class SenderReader extends RepoReader {
  followed?: Issue;

  override async canWrite(login: string): Promise<boolean> {
    try {
      return await super.canWrite(login);
    } catch (error) {
      if (!hasStatus(error, 403) || !this.followed) throw error;
      return !sameName(login, this.followed.author.login) && sameName(login, await closerOf(this, this.followed));
    }
  }
}

async function openIssue({ id, location = '' }: Sent, home: Home): Promise<{ github: RepoReader; issue: Issue }> {
  const reference = parseReference(location, '');
  if (!reference?.repository) throw new TowerError(`no issue is recorded for request ${id}`);
  const github = new SenderReader(connectionFrom(home.env), parseRepoName(reference.repository));
  const issue = await github.issue(reference.number);
  if (!issue) throw new TowerError(`${location} was deleted, or this token may not read it`);
  github.followed = issue;
  return { github, issue };
}

function whyPending({ issue, request, authorised, state }: RequestStatus): string {
  if (!hasLabel(issue, REQUEST_LABEL)) return `someone with write access there must label it ${REQUEST_LABEL}`;
  if (isPastHopLimit(request)) return 'it is past the limit of hops, so no worker takes it';
  if (!authorised) return 'it may need `/tower accept` from someone with write access there';
  return state === 'overdue' ? 'it is overdue' : 'it waits for a worker or a person';
}

async function deliveryOf(github: RepoReader, status: RequestStatus): Promise<Delivery> {
  const { issue, state, answer } = status;
  if (state === 'declined') {
    if (sameName(await closerOf(github, issue), issue.author.login)) {
      return { state: 'cancelled', reason: 'its sender closed it' };
    }
    return { state, reason: `it was closed as ${issue.stateReason === 'duplicate' ? 'a duplicate' : 'not planned'}` };
  }
  if (answer) return { state: 'answered', answer: withoutJoiners(answerText(answer) ?? answer.body) };
  if (state === 'answered') return { state, answer: '', reason: 'it was closed as completed, without an answer' };
  const failure = await readFailure(github, issue, await roundOf(github, issue));
  return failure === undefined
    ? { state: 'pending', reason: whyPending(status) }
    : { state: 'failed', reason: failure };
}

async function readDelivery(github: RepoReader, issue: Issue, sent: Sent, home: Home): Promise<Delivery> {
  // The squad's files are fetched only when its list of senders can matter.
  const needsSenders = issue.state === 'open' && !(await github.canWrite(issue.author.login));
  const config = needsSenders ? (await withSquadFiles(sent.squad, home, loadSettings)).config : defaultConfig();
  const status = await readRequestStatus(sourcesFor(github, home), issue, config, new Date());
  return { ...(await deliveryOf(github, status)), location: issue.url };
}

export async function followIssue(sent: Sent, home: Home): Promise<Delivery> {
  const { github, issue } = await openIssue(sent, home);
  return readDelivery(github, issue, sent, home);
}

/** A request that has its answer, or is closed, stays as it is. */
export async function cancelIssue(sent: Sent, home: Home): Promise<Delivery> {
  const { github, issue } = await openIssue(sent, home);
  const delivery = await readDelivery(github, issue, sent, home);
  if (issue.state === 'closed' || delivery.state === 'answered') return delivery;
  await apply({ kind: 'close-issue', number: issue.number, reason: 'not_planned' }, sourcesFor(github, home));
  return { state: 'cancelled', reason: 'it was closed as not planned', location: issue.url };
}
