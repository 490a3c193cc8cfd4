import { limits } from '../../util/limits.js';
import { describeProblem } from '../../util/problem.js';
import { dayOf } from '../../util/time.js';
import type { Crew } from '../../analysis/routing/member.js';
import type { Notice } from '../shared/advice.js';
import { bullets, code, paragraphs, plain } from '../../util/text/markdown.js';
import { listOf, sameName, shorten } from '../../util/text/words.js';
import { REQUEST_TOPIC, type RequestFacts } from './notice-facts.js';
import type { Placement } from './placement.js';
import { isMemberLabel, type RequestStatus } from './status.js';

const BY_HAND = 'add a `squad:<member>` label';
export const HOP_LIMIT_TEXT = `This request is past the limit of ${limits.requestHops} hops between squads, so it is not routed.`;

function listed(lines: readonly string[]): string {
  return bullets(
    lines.map((line) => plain(shorten(line, 300))),
    5,
  );
}

function holders(labels: readonly string[], { members }: Crew): string {
  return listOf(
    labels.map((label) => {
      const member = members.find((candidate) => sameName(candidate.label, label));
      return member ? `**${plain(member.name)}** (${code(label)})` : code(label);
    }),
  );
}

function outcome({ state, answer, issue }: RequestStatus): string {
  if (state === 'declined') {
    return `It was closed as ${issue.stateReason === 'duplicate' ? 'a duplicate' : 'not planned'}.`;
  }
  if (!answer) return 'It was closed as completed, with no comment from anyone who has write access.';
  return `Read [the answer](${answer.url}) by ${code(answer.author.login)}.`;
}

function waiting({ authority }: RequestStatus): string {
  const reason =
    authority.verdict === 'changed'
      ? 'Its title or body may have been edited since it was approved, so it is waiting again.'
      : 'It is waiting, because neither its author nor whoever labelled it has write access or is in `requests.senders`.';
  return `${reason} Routing starts an agent: someone with write access can read the request and comment \`/tower accept\`.`;
}

function explain(status: RequestStatus, placement: Placement, crew: Crew): string {
  const toFinish = 'To answer, comment and close this issue as completed. To decline, close it as not planned.';
  const problems = listed(crew.problems.map(describeProblem));
  switch (placement.kind) {
    case 'settled':
      return outcome(status);
    case 'stopped':
      return `${HOP_LIMIT_TEXT} It may be going round in a circle: answer it here, close it, or ${BY_HAND}.`;
    case 'waiting':
      return waiting(status);
    case 'taken-off':
      return `Nobody has it: its member label was removed, and stays off. To hand it to someone, ${BY_HAND}.`;
    case 'no-roster':
      return paragraphs(
        `Nobody has it: the roster, \`.squad/team.md\`, is missing or lists no members. Add them there, or ${BY_HAND}.`,
        problems,
      );
    case 'no-member':
      return paragraphs(`Nobody has it. To hand it to someone, ${BY_HAND}.`, listed(placement.reasons), problems);
    case 'routed':
      return paragraphs(`It is with ${holders([placement.member.label], crew)}.`, listed(placement.reasons), toFinish);
    case 'labelled':
      return paragraphs(`It is with ${holders(placement.labels, crew)}, as this issue's labels say.`, toFinish);
  }
}

function factsOf({ authority, remembered }: RequestStatus, { add, remove }: Placement, ours: string[]): RequestFacts {
  const added = [...ours.filter((label) => !remove.includes(label)), ...add];
  const isPlaced = add.length > 0 || added.some(isMemberLabel);
  const withdrawn = remove.length > 0 ? remove : remembered.withdrawn;
  return {
    ...authority.facts,
    added: added.length > 0 ? added : undefined,
    withdrawn: isPlaced ? undefined : withdrawn,
  };
}

/** The request's part of the standing comment, as it is once the placement's labels have changed. */
export function requestNotice(status: RequestStatus, placement: Placement, crew: Crew, ours: string[]): Notice {
  const state = status.state === 'received' && placement.kind === 'routed' ? 'routed' : status.state;
  return {
    item: status.issue,
    topic: REQUEST_TOPIC,
    opens: status.issue.state === 'open',
    facts: factsOf(status, placement, ours),
    markdown: paragraphs(
      `### Cross-squad request: ${state}`,
      state === 'overdue' && `An answer was due on ${dayOf(status.dueAt)}.`,
      explain(status, placement, crew),
    ),
  };
}
