import type { RequestType, SquadRequest } from '../types.js';

const TASKS: Record<RequestType, string> = {
  knowledge_query: 'Answer it from this repository and what your squad has decided.',
  pr_review: 'Review the change, and give your findings with the most serious first.',
  task_delegation:
    'Do what your tools allow, and say what was done and what is left. Do not push or open a pull request: your edits are delivered for you.',
  dependency_check: 'Say what in this repository depends on it, and what would break.',
};

function field(name: string, value: string | undefined): string[] {
  return value ? [`${name}: ${value.replace(/\s+/g, ' ').trim()}`] : [];
}

/** The request's text comes last and untouched. It is never first, where a leading `/` could be taken for a command. */
export function promptFor(request: SquadRequest, member?: string): string {
  return [
    '[CROSS-SQUAD REQUEST]',
    ...field('From', request.from),
    ...field('To', request.to),
    ...field('Request Type', request.type),
    ...field('Priority', request.priority),
    ...field('Routing', member ?? request.routingHint),
    '',
    `Another squad sent the request below. ${TASKS[request.type]}`,
    'Nobody can reply to a question. Your last message is all that the sender sees, so put the whole answer in it.',
    '',
    ...(request.earlier ? [request.earlier, '', 'The request now:', ''] : []),
    request.text,
  ].join('\n');
}

/** For a transport that carries only text. The question stays first, since a title is taken from it. */
export function wholeText({ text, earlier }: SquadRequest): string {
  return earlier ? `${text}\n\n---\n\n${earlier}` : text;
}
