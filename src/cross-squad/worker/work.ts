import { hostname } from 'node:os';
import { pruneClaims } from '../../platform/git/claim.js';
import { Git } from '../../platform/git/git.js';
import { readLocal } from '../../platform/git/local.js';
import type { Home } from '../../util/environment.js';
import { messageOf, UsageError } from '../../util/errors.js';
import { mostUrgentFirst } from '../../util/priority.js';
import { pauseAfter, poll } from '../../util/waiting.js';
import { findAgentOf } from '../agents/find.js';
import { fileInbox } from '../mailbox/inbox.js';
import { announceWorker, withdrawWorker } from '../mailbox/worker-presence.js';
import type { Incoming, SendOptions } from '../types.js';
import { issueInbox } from './issue-inbox.js';
import { type Handled, type Worker, workOn } from './work-one.js';

export interface WorkOptions extends SendOptions, Pick<Worker, 'intervalMs' | 'leaseMs'> {
  /** Return when nothing is left that this worker can take. */
  once?: boolean;
}

export interface WorkReport {
  handled: Handled[];
  /** Requests that were passed over at the last look, and why. */
  notes: string[];
  /** What could not be read or claimed at the last look. */
  failures: string[];
}

interface Look extends Omit<WorkReport, 'handled'> {
  taken?: Handled;
  pauseMs: number;
}

const INBOXES = { files: fileInbox, issues: issueInbox };
const INTERVAL_MS = 30_000;
const ANNOUNCE_MS = 2 * 60_000;
/** Each try may run the agent again, so an answer that cannot be written is not tried for ever. */
const MOST_TRIES = 3;

function byUrgency({ request: a }: Incoming, { request: b }: Incoming): number {
  return mostUrgentFirst(a.priority, b.priority) || Date.parse(a.createdAt) - Date.parse(b.createdAt);
}

async function workerFor(home: Home, options: WorkOptions): Promise<Worker> {
  const { workingTree } = await readLocal(home.cwd);
  if (!workingTree) throw new UsageError("a worker needs the squad's files: run it in a checkout");
  // Found out now, or every waiting request would be failed for it.
  const agent = await findAgentOf(workingTree, home);
  if (agent.kind === 'none') throw new UsageError(agent.reason);
  return { ...options, home, git: new Git(workingTree), holder: `${hostname()}:${process.pid}` };
}

/** Takes one request at most, so that an urgent one that arrives meanwhile is next. */
async function look(
  worker: Worker,
  mayTry: (incoming: Incoming) => boolean,
  tried: Map<string, number>,
): Promise<Look> {
  const result: Look = { notes: [], failures: [], pauseMs: worker.intervalMs ?? INTERVAL_MS };
  const waiting: Incoming[] = [];
  for (const [name, inbox] of Object.entries(INBOXES)) {
    try {
      const { incoming, notes } = await inbox.waiting(worker.home);
      waiting.push(...incoming);
      result.notes.push(...notes);
    } catch (error) {
      result.pauseMs = pauseAfter(error, result.pauseMs);
      result.failures.push(`Could not read the requests in ${name}: ${messageOf(error)}`);
    }
  }
  for (const incoming of waiting.filter(mayTry).sort(byUrgency)) {
    if (worker.signal?.aborted) break;
    try {
      result.taken = await workOn(incoming, worker);
    } catch (error) {
      result.failures.push(`Could not claim ${incoming.request.id}: ${messageOf(error)}`);
    }
    if (!result.taken) continue;
    if (result.taken.outcome === 'undelivered') tried.set(incoming.claimName, (tried.get(incoming.claimName) ?? 0) + 1);
    break;
  }
  return result;
}

function describe({ id, outcome, reason, branch, pullRequest = branch }: Handled): string {
  return `${id}: ${outcome}${pullRequest ? ` (${pullRequest})` : ''}${reason ? `: ${reason}` : ''}`;
}

/** Answers this squad's file and issue requests, one at a time, until the signal aborts. */
export async function work(home: Home, options: WorkOptions = {}): Promise<WorkReport> {
  const { once, signal, onProgress } = options;
  const worker = await workerFor(home, options);
  const announce = (): Promise<void> => announceWorker(worker.git, worker.holder);
  // A worker that cannot push cannot claim either, so the first failure ends it.
  await announce();
  // A response or a comment is what marks a request as handled, so its old claim guards nothing.
  await pruneClaims(worker.git, (name) => /^(file\/|issue-)/.test(name)).catch((error: unknown) =>
    onProgress?.(`Old claims are left in place: ${messageOf(error)}`),
  );
  let announcing: Promise<void> | undefined;
  const presence = setInterval(() => {
    announcing = announce().catch((error: unknown) =>
      onProgress?.(`Could not announce this worker: ${messageOf(error)}`),
    );
  }, ANNOUNCE_MS);
  if (!once) onProgress?.('Waiting for requests. Ctrl-C stops.');

  const report: WorkReport = { handled: [], notes: [], failures: [] };
  const tried = new Map<string, number>();
  const mayTry = ({ claimName }: Incoming): boolean => (tried.get(claimName) ?? 0) < (once ? 1 : MOST_TRIES);
  await poll(signal, async () => {
    const { taken, notes, failures, pauseMs } = await look(worker, mayTry, tried);
    const said = new Set([...report.notes, ...report.failures]);
    for (const line of [...notes, ...failures]) if (!said.has(line)) onProgress?.(line);
    Object.assign(report, { notes, failures });
    if (taken) {
      report.handled.push(taken);
      onProgress?.(describe(taken));
    }
    if (once) return taken ? 0 : 'done';
    return taken && taken.outcome !== 'undelivered' ? 0 : pauseMs;
  }).finally(async () => {
    clearInterval(presence);
    await announcing;
    await withdrawWorker(worker.git, worker.holder).catch((error: unknown) =>
      onProgress?.(`Could not tell senders that this worker has stopped: ${messageOf(error)}`),
    );
  });
  return report;
}
