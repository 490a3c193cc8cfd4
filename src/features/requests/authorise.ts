import type { Config } from '../../platform/config/schema.js';
import { absentIf } from '../../platform/forge/errors.js';
import type { Forge } from '../../platform/forge/forge.js';
import { lastLabelEvent } from '../../platform/forge/labels.js';
import type { Actor, Comment, Issue } from '../../platform/forge/model.js';
import type { Sources } from '../../platform/forge/sources.js';
import { REQUEST_LABEL } from '../../platform/squad/request-format.js';
import { sameName } from '../../util/text/words.js';
import { since } from '../../util/time.js';
import { COMMAND_LIFE_MS, commandIn } from '../shared/comment-command.js';
import { digestOf, type Remembered, type RequestFacts } from './notice-facts.js';

export interface Authority {
  /** `unapproved`: nobody has vouched for it. `changed`: someone has, and perhaps for another text. */
  verdict: 'authorised' | 'unapproved' | 'changed';
  /** When someone vouched for an outsider's request. */
  approvedAt?: string;
  facts: Pick<RequestFacts, 'seen' | 'approval' | 'approved'>;
}

/** A trusted person's label or `/tower accept`. */
interface Approval {
  id: string;
  at: string;
}

export async function isTrusted(forge: Forge, config: Config, { login }: Actor): Promise<boolean> {
  return config.requests.senders.some((sender) => sameName(sender, login)) || forge.people.canWrite(login);
}

/** A repository in `senders` stands for those who may write to it. Naming it proves nothing, as anyone can. */
export async function writesToSender(sources: Sources, config: Config, { login }: Actor): Promise<boolean> {
  for (const repository of config.requests.senders.filter((sender) => sender.includes('/'))) {
    const there = await sources.elsewhere(repository);
    if (await there?.people.canWrite(login).catch(absentIf('forbidden'))) return true;
  }
  return false;
}

/** Unlike `speaksForUs`, this takes no other bot's word. */
export function isProvablyUs(forge: Forge, { login }: Actor): boolean {
  return [forge.people.appLogin, forge.people.workflowLogin].some(
    (ours) => ours !== undefined && sameName(ours, login),
  );
}

export async function commentsOn(forge: Forge, issue: Issue): Promise<Comment[]> {
  return issue.commentCount === 0 ? [] : forge.issues.comments(issue);
}

async function readApproval(
  forge: Forge,
  issue: Issue,
  config: Config,
  remembered: Remembered,
  now: Date,
): Promise<Approval | undefined> {
  const labelled = lastLabelEvent(await forge.issues.events(issue), 'labeled', REQUEST_LABEL);
  for (const comment of [...(await commentsOn(forge, issue))].reverse()) {
    if (commandIn(comment)?.name !== 'accept') continue;
    const approval = { id: `accept ${comment.id}`, at: comment.createdAt };
    const isLive = since(approval.at, now) <= COMMAND_LIFE_MS && approval.at >= (labelled?.createdAt ?? '');
    if ((isLive || remembered.approval === approval.id) && (await forge.people.canWrite(comment.author.login))) {
      const relabelled = labelled && labelled.createdAt > approval.at;
      if (relabelled && (await isTrusted(forge, config, labelled.actor))) break;
      return approval;
    }
  }
  if (!labelled || !(await isTrusted(forge, config, labelled.actor))) return undefined;
  return { id: `label ${labelled.createdAt}`, at: labelled.createdAt };
}

/** REST keeps no history of a body, so an edit shows only as an update that no comment or event explains. */
async function isUnchangedSince(
  forge: Forge,
  issue: Issue,
  { at }: Approval,
  { seen, writtenAt = '' }: Remembered,
): Promise<boolean> {
  if (issue.updatedAt <= at) return true;
  if (seen !== undefined) return seen === digestOf(issue) && writtenAt <= at;
  const later = [
    ...(await commentsOn(forge, issue)).map(({ author, updatedAt }) => ({ actor: author, time: updatedAt })),
    ...(await forge.issues.events(issue)).map(({ actor, createdAt }) => ({ actor, time: createdAt })),
  ].filter(({ time }) => time > at);
  // An author could hide an edit behind a comment, be it from a second account.
  for (const { actor } of later) {
    if (sameName(actor.login, issue.author.login)) return false;
    if (!actor.isBot && !(await forge.people.canWrite(actor.login))) return false;
  }
  return later.some(({ time }) => time >= issue.updatedAt);
}

/** Whether an issue by someone whom we do not trust may be routed, as it reads now. */
export async function authoriseOutsider(
  forge: Forge,
  issue: Issue,
  config: Config,
  remembered: Remembered,
  now: Date,
): Promise<Authority> {
  const seen = digestOf(issue);
  const approval = await readApproval(forge, issue, config, remembered, now);
  if (!approval) return { verdict: 'unapproved', facts: { seen } };
  let { approved } = remembered;
  if (remembered.approval !== approval.id) {
    approved = (await isUnchangedSince(forge, issue, approval, remembered)) ? seen : undefined;
  }
  return {
    verdict: approved === seen ? 'authorised' : 'changed',
    approvedAt: approval.at,
    facts: { seen, approval: approval.id, approved },
  };
}
