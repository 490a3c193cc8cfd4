import type { Availability, RequestType, Via } from '../types.js';

export interface Facts {
  availability: readonly Availability[];
  type: RequestType;
  workerAlive: boolean;
  /** There is more than a question: piped text, or earlier answers. */
  needsAgent?: boolean;
}

export interface TransportChoice {
  /** `null` when no transport will do. */
  via: Via | null;
  reasons: string[];
}

interface Branch {
  via: Exclude<Via, 'issue'>;
  needsWorker?: true;
  because: string;
}

const TO_WORKER: Branch = { via: 'file', needsWorker: true, because: 'a worker was recently alive to take it' };
const TO_HOST: Branch = { via: 'a2a', because: "the squad's own host is there to take it" };
const TO_MAILBOX: Branch = { via: 'file', because: 'it waits there until the squad runs `squad-tower requests work`' };

const QUESTION: readonly Branch[] = [
  { via: 'sync', because: 'an agent can answer a question here and now' },
  TO_HOST,
  TO_WORKER,
  { via: 'read', because: "no agent can answer now, but the squad's files may" },
  TO_MAILBOX,
];

/** Reading a squad's files reviews nothing and does no task. */
const WORK: readonly Branch[] = [
  TO_WORKER,
  TO_HOST,
  { via: 'sync', because: 'no worker can take it now, and an agent can run here' },
  TO_MAILBOX,
];

const BRANCHES: Record<RequestType, readonly Branch[]> = {
  knowledge_query: QUESTION,
  dependency_check: QUESTION,
  pr_review: WORK,
  task_delegation: WORK,
};

/** The first branch that is open wins. No branch is an issue, which others can read: that takes the user's word. */
export function decide({ availability, type, workerAlive, needsAgent }: Facts): TransportChoice {
  const factOf = (via: Via): Availability | undefined => availability.find((fact) => fact.via === via);
  const reasons = new Set<string>();
  for (const { via, needsWorker, because } of BRANCHES[type]) {
    const fact = factOf(via);
    if (!fact?.open) reasons.add(`Not ${via}: ${fact?.reason ?? 'it is not available'}`);
    else if (via === 'read' && needsAgent)
      reasons.add('Not read: only an agent can use piped text or earlier answers.');
    else if (needsWorker && !workerAlive) reasons.add('No worker was recently alive.');
    else return { via, reasons: [...reasons, `A ${type} goes by ${via}: ${because}.`] };
  }
  if (factOf('read')?.open && BRANCHES[type] === WORK) reasons.add(`Not read: a ${type} needs an agent.`);
  const issue = factOf('issue');
  if (issue?.open) reasons.add('Not issue: others can read an issue, so one is filed only with --via issue.');
  else if (issue) reasons.add(`Not issue: ${issue.reason}`);
  return { via: null, reasons: [...reasons] };
}
