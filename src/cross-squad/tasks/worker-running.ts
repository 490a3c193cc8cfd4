import type { Lease } from '../../platform/git/claim.js';
import { type Attempt, runAttempt, Stop } from './attempt.js';
import type { Outbox } from './outbox.js';
import type { QueueState } from './queue.js';
import { renderResult, resultFile, type Task } from './task.js';

export interface RanTask {
  id: string;
  attempt: number;
  status: string;
  exitCode: number;
  reason?: string;
}

/** The attempts in progress. Each ends with its result in the outbox. */
export class Running {
  private readonly jobs = new Map<Task, { stop: AbortController; done: Promise<void> }>();

  constructor(
    private readonly outbox: Outbox,
    private readonly onEnd: (ran: RanTask) => void,
  ) {}

  get size(): number {
    return this.jobs.size;
  }

  start(attempt: Omit<Attempt, 'signal'>, claim: Lease, branch: string): void {
    const stop = new AbortController();
    const lose = (): void => stop.abort(new Stop('failed', 'stopped, because the worker lost its lease'));
    if (claim.lost.aborted) lose();
    claim.lost.addEventListener('abort', lose);
    this.jobs.set(attempt.task, { stop, done: this.run({ ...attempt, signal: stop.signal }, claim, branch) });
  }

  /** A task whose file has gone or is broken runs on: that may be an edit in progress. */
  stopWithdrawn({ tasks }: QueueState): void {
    for (const [task, { stop }] of this.jobs) {
      const now = tasks.find(({ id }) => id === task.id);
      if (now?.status === 'cancelled') stop.abort(new Stop('cancelled', 'stopped, because it was cancelled'));
      else if (now && now.attempt !== task.attempt) stop.abort(new Stop('failed', 'stopped, because it was retried'));
    }
  }

  async stopAll(): Promise<void> {
    for (const { stop } of this.jobs.values())
      stop.abort(new Stop('failed', 'stopped, because its worker was stopped'));
    await Promise.all([...this.jobs.values()].map(({ done }) => done));
  }

  private async run(attempt: Attempt, claim: Lease, branch: string): Promise<void> {
    const { task } = attempt;
    const { result, reason } = await runAttempt(attempt);
    const { id } = task;
    const { status } = result;
    await this.outbox.keep({
      branch,
      id,
      attempt: task.attempt,
      status,
      resultFile: resultFile(task),
      resultText: renderResult(result),
    });
    // Before the result is pushed, so that one that is held up is not taken for a dead machine's and repeated.
    // If it fails, the heartbeat or the lease's end takes over, and the result still settles the task.
    await claim.finish().catch(() => {});
    this.jobs.delete(task);
    this.onEnd({ id, attempt: task.attempt, status, exitCode: result.exit_code, ...(reason && { reason }) });
  }
}
