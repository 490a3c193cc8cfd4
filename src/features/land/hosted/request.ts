import { mayAct } from '../../../analysis/people/may-act.js';
import type { Config } from '../../../platform/config/schema.js';
import type { Forge } from '../../../platform/forge/forge.js';
import { hasLabel, placingEvent } from '../../../platform/forge/labels.js';
import type { Actor, Comment, ItemEvent, Pull } from '../../../platform/forge/model.js';
import { code } from '../../../util/text/markdown.js';
import { sameName } from '../../../util/text/words.js';
import { commandIn } from '../../shared/comment-command.js';
import type { OpenPull } from '../../shared/snapshot.js';

export const LAND_LABEL = 'tower:land';

export interface Request {
  /** When it was last asked for. Empty where the setting lands it unasked. */
  at: string;
  /** It covers only the present head. */
  pinned: boolean;
}

/** In full, since a fork's author can make a second commit that begins with the same few digits. */
export function namesOneCommit(args: readonly string[]): boolean {
  return args.length === 1 && /^([\da-f]{40}|[\da-f]{64})$/i.test(args[0] ?? '');
}

/** This alone lands nothing, since anyone can name a branch after a team. */
export function isOfLandingTeam({ teams, fromFork }: OpenPull, { landing }: Config): boolean {
  return !fromFork && teams.length > 0 && teams.every(({ name }) => landing.teams.some((it) => sameName(it, name)));
}

/**
 * The author can point the pull request at another base, for which nobody has asked. On a branch of this repository a
 * request follows if we changed the base, or someone who may land did.
 */
async function lastWithdrawal(
  events: readonly ItemEvent[],
  { people }: Forge,
  { fromFork }: Pull,
  config: Config,
): Promise<ItemEvent | undefined> {
  for (const event of events.toReversed()) {
    const { kind, label, actor } = event;
    if (kind === 'unlabeled' && sameName(label ?? '', LAND_LABEL)) return event;
    if (kind !== 'retargeted') continue;
    if (fromFork || !((await people.speaksForUs(actor)) || (await mayAct(people, config, actor, 'land')))) return event;
  }
  return undefined;
}

async function approvedHead(forge: Forge, pull: Pull, askers: readonly Actor[]): Promise<boolean> {
  const decided = await forge.changes.reviews(pull);
  return askers.some(({ login }) => {
    const last = decided.findLast(({ author }) => sameName(author.login, login));
    return last?.state === 'approved' && last.commit === pull.head.sha;
  });
}

/** We put the label on for `/tower land`, so the comment, and not the label, then says who asked. */
async function commandsSince(time: string, forge: Forge, pull: Pull, config: Config): Promise<Comment[]> {
  const valid: Comment[] = [];
  for (const comment of pull.commentCount === 0 ? [] : await forge.issues.comments(pull)) {
    const line = commandIn(comment);
    if (line?.name !== 'land' || comment.createdAt <= time) continue;
    if (line.args.length > 0 && !namesOneCommit(line.args)) continue;
    if (await mayAct(forge.people, config, comment.author, 'land')) valid.push(comment);
  }
  return valid;
}

/** For a pull request that has the label: the request, or why it does not count. People who only triage can label. */
async function readRequest(forge: Forge, pull: Pull, config: Config): Promise<Request | string | { nobody: string }> {
  const events = await forge.issues.events(pull);
  const placed = placingEvent(events, LAND_LABEL);
  if (!placed) return `${forge.issues.whyNoActor(code(LAND_LABEL))}.`;
  const withdrawal = await lastWithdrawal(events, forge, pull, config);
  const commands = await commandsSince(withdrawal?.createdAt ?? '', forge, pull, config);
  // By their order, as two events can share a second.
  const isEnded = withdrawal !== undefined && events.indexOf(withdrawal) > events.indexOf(placed);
  const labelCounts = !isEnded && (await mayAct(forge.people, config, placed.actor, 'land'));
  const askers = [...commands.map(({ author }) => author), ...(labelCounts ? [placed.actor] : [])];
  if (askers.length === 0) {
    let why = `${code(LAND_LABEL)}, which ${code(placed.actor.login)} applied, is not a request from someone who may land this.`;
    if (isEnded) why = `The request ended when ${code(withdrawal.actor.login)} changed the base.`;
    else if (await forge.people.speaksForUs(placed.actor)) why = 'The comment that asked for it was edited or deleted.';
    const command = code(pull.fromFork ? `/tower land ${pull.head.sha}` : '/tower land');
    return { nobody: `${why} Someone with write access can comment ${command}.` };
  }
  const latest = commands.at(-1);
  const named = latest && commandIn(latest)?.args[0]?.toLowerCase();
  const request = { at: latest?.createdAt ?? placed.createdAt, pinned: pull.fromFork || named !== undefined };
  if (!request.pinned || named === pull.head.sha) return request;
  if (pull.fromFork && (await approvedHead(forge, pull, askers))) return request;
  const command = `comment ${code(`/tower land ${pull.head.sha}`)}`;
  return pull.fromFork
    ? `For a fork, a request covers one commit, and none covers the latest. Once you have read it, ${command}, or approve it if you are the one who asked.`
    : `The request names another commit than the latest. To land that one, ${command}.`;
}

/** `undefined` when nothing asks for it. */
export async function whoAsked(
  forge: Forge,
  pull: OpenPull,
  config: Config,
  isLongLived: (branch: string) => boolean,
): Promise<Request | string | undefined> {
  const asked = hasLabel(pull, LAND_LABEL) ? await readRequest(forge, pull, config) : undefined;
  if (asked !== undefined && (typeof asked === 'string' || !('nobody' in asked))) return asked;
  // A label that is no request does not hold up what the setting lands.
  const isOfTeam = isOfLandingTeam(pull, config) && !isLongLived(pull.head.ref);
  return isOfTeam && (await mayAct(forge.people, config, pull.author, 'land'))
    ? { at: '', pinned: false }
    : asked?.nobody;
}
