import pMap from 'p-map';
import { commitAlone } from '../../platform/git/commit.js';
import { LeaseLost, pushLeased } from '../../platform/git/push.js';
import { listRefs, type Store } from '../../platform/git/remote.js';
import type { Home } from '../../util/environment.js';
import { messageOf } from '../../util/errors.js';
import { limits, MEGABYTE } from '../../util/limits.js';
import { describeProblem } from '../../util/problem.js';
import { knownSquads, ownSquad, withCloneUrl } from '../squads/resolve.js';
import type { Inbox, Incoming, Squad, SquadRequest } from '../types.js';
import { isAddressedTo } from './addressee.js';
import {
  claimNameOf,
  keyOf,
  REQUEST_REFS,
  RESPONSE_REFS,
  RESPONSES_FOLDER,
  type RequestFile,
  safeName,
  toYaml,
} from './format.js';
import { outgoingOf } from './outgoing.js';
import { ownStore, storeOfSquad } from './stores.js';

const STATUS = { answered: 'completed', declined: 'rejected', failed: 'partial' } as const;
/** Even with every character escaped, the file stays below what a sender reads. */
const ANSWER_CHARACTERS = 3 * MEGABYTE;

interface Receiver {
  home: Home;
  squad: Squad;
  store: Store;
}

/** `watch` is the one sender that writes to its own squad. A folder that is no clone has had nothing from it. */
async function hasWatchRequests(home: Home): Promise<boolean> {
  const refs = await ownStore(home)
    .then((store) => listRefs(store, [`${REQUEST_REFS}watch-*`]))
    .catch(() => undefined);
  return Boolean(refs?.size);
}

/** Requests from the squads that this one lists. Being listed is what authorises a sender. */
export const fileInbox: Inbox = {
  async waiting(home) {
    const { squads, problems } = await knownSquads(home, { repositoryOnly: true });
    const notes = problems.map(describeProblem);
    const senders = [...squads, ...((await hasWatchRequests(home)) ? [await ownSquad(home)] : [])];
    if (senders.length === 0) return { incoming: [], notes };
    const receiver = { home, squad: await ownSquad(home), store: await ownStore(home) };
    const responses = await listRefs(receiver.store, [`${RESPONSE_REFS}*`]);
    const answered = new Set([...responses.keys()].map((ref) => ref.slice(RESPONSE_REFS.length)));
    const looks = await pMap(senders, (sender) => waitingFrom(sender, receiver, answered), { concurrency: 4 });
    // A squad may be listed under two names.
    const byClaim = new Map(looks.flatMap(({ incoming }) => incoming.map((one) => [one.claimName, one] as const)));
    return { incoming: [...byClaim.values()], notes: [...notes, ...looks.flatMap((look) => look.notes)] };
  },
};

async function waitingFrom(
  sender: Squad,
  receiver: Receiver,
  answered: ReadonlySet<string>,
): ReturnType<Inbox['waiting']> {
  const { home, squad, store } = receiver;
  const addresses = [store.address, store.git.folder, squad.url ?? [], squad.repository ?? []].flat();
  try {
    const from = await storeOfSquad(await withCloneUrl(sender, home), home);
    const { requests, faults } = await outgoingOf(sender, from, home, answered);
    const ours = requests.filter(
      (file) => isAddressedTo({ names: [squad.name], addresses }, file) && !answered.has(keyOf(file)),
    );
    const tooFar = ours.filter(({ hops }) => hops > limits.requestHops);
    const reasons = [...faults, ...tooFar.map(({ id }) => `${id} is past the limit of ${limits.requestHops} hops`)];
    const incoming = ours
      .filter((file) => !tooFar.includes(file))
      .map((file): Incoming => {
        const key = keyOf(file);
        return {
          request: requestOf(file, sender),
          via: 'file',
          claimName: claimNameOf(key),
          async isStillWanted() {
            if ((await listRefs(store, [`${RESPONSE_REFS}${key}`])).size > 0) return false;
            return (await outgoingOf(sender, from, home, answered)).requests.some((still) => keyOf(still) === key);
          },
          answer: (reply) => respond(receiver, file, reply),
        };
      });
    return { incoming, notes: reasons.map((reason) => `Passed over a file of ${sender.name}: ${reason}`) };
  } catch (error) {
    return { incoming: [], notes: [`Could not look for requests from ${sender.name}: ${messageOf(error)}`] };
  }
}

function requestOf(file: RequestFile, sender: Squad): SquadRequest {
  const created = new Date(file.created_at ?? Number.NaN);
  return {
    id: safeName(file.id),
    // Where we found it, not who it says it is from.
    from: sender.name,
    to: file.target_squad,
    type: file.request_type,
    priority: file.priority,
    text: file.query,
    routingHint: file.routing_hint,
    origin: file.origin,
    exchange: file.exchange,
    hops: Math.max(file.hops, 1),
    createdAt: (Number.isNaN(created.getTime()) ? new Date() : created).toISOString(),
  };
}

async function respond(
  { squad, store }: Receiver,
  file: RequestFile,
  reply: Parameters<Incoming['answer']>[0],
): Promise<void> {
  const over = reply.text.length - ANSWER_CHARACTERS;
  const text = toYaml({
    id: file.id,
    responding_squad: squad.name,
    responding_agent: reply.member ?? undefined,
    responded_at: new Date().toISOString(),
    status: STATUS[reply.state],
    branch: reply.branch,
    pull_request: reply.pullRequest,
    response:
      over > 0 ? `${reply.text.slice(0, ANSWER_CHARACTERS)}\n\n(${over} more characters were left out.)` : reply.text,
  });
  const name = safeName(file.id);
  const to = await commitAlone(store.git, `Respond to ${name}`, { path: `${RESPONSES_FOLDER}/${name}.yaml`, text });
  try {
    await pushLeased(store.git, [{ ref: `${RESPONSE_REFS}${keyOf(file)}`, from: null, to }], store.remote);
  } catch (error) {
    throw error instanceof LeaseLost ? new LeaseLost(`another worker has already answered ${name}`) : error;
  }
}
