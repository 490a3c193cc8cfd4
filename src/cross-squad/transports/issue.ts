import { executeOrThrow } from '../../engine/execute.js';
import { accessTo, forgeNamed } from '../../engine/open-forge.js';
import { filingEffects, findFiled } from '../../features/shared/request-filing.js';
import { absentIf, ForgeError, isRefusal } from '../../platform/forge/errors.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Issue, Repository } from '../../platform/forge/model.js';
import { parseReference } from '../../platform/forge/references.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { readManifest } from '../../platform/squad/manifest.js';
import { composeRequest, type Filing, type NewRequest, REQUEST_LABEL } from '../../platform/squad/request-format.js';
import { unique } from '../../util/collections.js';
import type { Home } from '../../util/environment.js';
import { messageOf, TowerError, UsageError } from '../../util/errors.js';
import { describeProblem } from '../../util/problem.js';
import { GITHUB_TEXT_BYTES } from '../../util/text/markdown.js';
import { defuse } from '../../util/text/quote.js';
import { count } from '../../util/text/words.js';
import { wholeText } from '../agents/prompt.js';
import { withSquadFiles } from '../squads/open-squad.js';
import type { Availability, Delivery, Squad, SquadRequest, Transport } from '../types.js';
import { cancelIssue, followIssue, sourcesFor } from './issue-follow.js';

/** GitHub's clock may be behind ours. */
const CLOCK_SLACK_MS = 10 * 60_000;

interface Destination {
  forge: Forge;
  repository: Repository;
  labels: readonly string[];
  caveat: string;
}

/** Throws with the reason when no issue can be filed. */
async function destinationOf(squad: Squad, home: Home): Promise<Destination> {
  if (!squad.repository) throw new TowerError('no GitHub repository is known for it');
  const { service, token, variables } = accessTo(squad.repository, home.env);
  if (!token) throw new UsageError(`it needs ${service === 'GitHub' ? 'a' : 'an'} ${service} token: set ${variables}`);
  const forge = await forgeNamed(home.env, squad.repository);
  const repository = await forge.repository();
  if (repository.archived) throw new TowerError(`${repository.fullName} is archived`);
  if (!repository.hasIssues) throw new TowerError(`${repository.fullName} has issues switched off`);
  const { manifest, problems } = await withSquadFiles(squad, home, readManifest);
  const [problem] = problems;
  const caveat = !manifest && problem ? `; its manifest is ignored: ${describeProblem(problem)}` : '';
  if (manifest && !manifest.accepts.includes('issues')) {
    throw new TowerError('its manifest does not list "issues" under "accepts"');
  }
  return { forge, repository, labels: manifest?.contact.labels ?? [], caveat };
}

async function availability(squad: Squad, home: Home): Promise<Availability> {
  try {
    const { repository, caveat } = await destinationOf(squad, home);
    const { fullName: name, visibility } = repository;
    if (visibility !== 'public') return { via: 'issue', open: true, reason: `files an issue in ${name}${caveat}` };
    return {
      via: 'issue',
      open: true,
      public: true,
      reason: `files a public issue in ${name}, which anyone can read${caveat}`,
    };
  } catch (error) {
    if (!(error instanceof TowerError)) throw error;
    return { via: 'issue', open: false, reason: error.message };
  }
}

function draftOf(request: SquadRequest, requester: string): NewRequest & { filing: Filing } {
  const { id, from, type, routingHint, hops, priority, exchange } = request;
  const text = wholeText(request);
  const origin = request.origin === undefined ? undefined : parseReference(request.origin, '');
  if (request.origin !== undefined && !origin?.repository) {
    throw new UsageError(`"${request.origin}" names no issue: write OWNER/NAME#NUMBER`);
  }
  const filing = { id, requester, source: origin?.repository ?? from, priority, exchange };
  return { title: text.trim().split('\n', 1).join(''), text, from, type, routingHint, origin, hops, filing };
}

/** An agent would take half a diff for the whole of it. */
function assertFits(draft: NewRequest): void {
  const room = GITHUB_TEXT_BYTES - Buffer.byteLength(composeRequest({ ...draft, text: '' }).body) - 2;
  const plain = Buffer.byteLength(draft.text);
  const bytes = plain > room ? plain : Buffer.byteLength(defuse(draft.text));
  if (bytes <= room) return;
  throw new UsageError(
    `the request takes ${count(bytes, 'byte')} and an issue has room for ${count(room, 'byte')}: shorten it, or use --via file or --via sync`,
  );
}

async function file({ forge, labels }: Destination, draft: ReturnType<typeof draftOf>, home: Home): Promise<number> {
  const sources = sourcesFor(forge, home);
  let filed = 0;
  const effects = await filingEffects(forge, draft, ({ number }) => {
    filed = number;
    return [];
  });
  for (const effect of effects) {
    if (effect.kind === 'create-issue') {
      await executeOrThrow({ ...effect, labels: unique([...labels, ...effect.labels]) }, sources);
    } else {
      // Someone who may not create a label may still open an issue.
      await executeOrThrow(effect, sources).catch((error: unknown) => {
        if (!(error instanceof ForgeError)) throw error;
      });
    }
  }
  return filed;
}

function deliveryOf(issue: Issue): Delivery {
  const reason = hasLabel(issue, REQUEST_LABEL)
    ? undefined
    : `this token may not label issues there: someone with write access must add ${REQUEST_LABEL}`;
  return { state: 'pending', location: issue.url, reason };
}

async function send(request: SquadRequest, squad: Squad, home: Home): Promise<Delivery> {
  const destination = await destinationOf(squad, home);
  const { forge, repository } = destination;
  const draft = draftOf(request, (await forge.people.ownLogin()) ?? forge.people.workflowLogin);
  assertFits(draft);
  const since = new Date(Date.parse(request.createdAt) - CLOCK_SLACK_MS).toISOString();
  const earlier = await findFiled(forge, request.id, since).catch(absentIf('forbidden'));
  if (earlier) return deliveryOf(earlier);
  const number = await file(destination, draft, home).catch((error: unknown) => {
    if (!isRefusal(error, 'forbidden')) throw error;
    throw new TowerError(`filing in ${fullName(forge.name)} takes a token with \`issues: write\`: ${messageOf(error)}`);
  });
  // It is filed, so a failed look at it must not lose its address.
  const issue = await forge.issues.get(number).catch(() => undefined);
  if (issue) return deliveryOf(issue);
  return {
    state: 'pending',
    location: forge.issues.addressOf({ repository: repository.fullName, number }, repository),
  };
}

/** The request is an issue in the squad's repository. */
export const issueTransport: Transport = { availability, send, follow: followIssue, cancel: cancelIssue };
