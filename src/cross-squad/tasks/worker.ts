import type { Lease } from '../../platform/git/claim.js';
import { PushRefused } from '../../platform/git/push.js';
import type { Environment } from '../../util/environment.js';
import { messageOf, TowerError, UsageError } from '../../util/errors.js';
import { describeProblem, errorsIn } from '../../util/problem.js';
import { pauseAfter, poll } from '../../util/waiting.js';
import { queueCopies } from './all-machines.js';
import { allowListWarnings } from './allow-list.js';
import { diagnose } from './diagnose.js';
import { claimTask, pruneTaskClaims, readTaskClaims, type TaskClaim } from './leases.js';
import { Outbox } from './outbox.js';
import { readPinned } from './pinned.js';
import { type Queue, type QueueState, refusedPush } from './queue.js';
import { machineNames } from './settings.js';
import { claimName, type Task } from './task.js';
import { type Batch, openTasksFor, type Published, publish, type Start, startOf } from './worker-batch.js';
import { withWorkerHome } from './worker-home.js';
import { type RanTask, Running } from './worker-running.js';

export interface WorkerOptions {
  stateFolder: string;
  env: Environment;
  hostname: string;
  machine?: string;
  once?: boolean;
  leaseMs?: number;
  /** Ends the running tasks, records them, and returns. */
  signal: AbortSignal;
  onProgress: (message: string) => void;
}

export interface WorkerReport {
  machine: string;
  /** By a worker that polls, only the latest are kept. */
  ran: RanTask[];
  /** Tasks for this machine whose worker died, as of the last look. */
  interrupted: string[];
  /** Tasks whose results are kept on this machine for the next run to push. */
  unpushed: string[];
}

/** While tasks run, a cancellation should not wait for the next poll. */
const BUSY_POLL_MS = 10_000;
const RETRY_MS = 1000;
const MOST_FAILURES = 3;
const MOST_REMEMBERED = 1000;

export async function runWorker(queue: Queue, options: WorkerOptions): Promise<WorkerReport> {
  const state = await queue.refresh();
  const { name } = machineNames(state.settings, options);
  return withWorkerHome({ ...options, root: queue.root, machine: name }, (folder) =>
    new Worker(queue, options, name, state, folder).work(),
  );
}

/** One loop makes every change to the branch, so whatever piles up during a push shares the next commit. */
class Worker {
  private readonly said = new Set<string>();
  private readonly ran: RanTask[] = [];
  private readonly outbox: Outbox;
  private readonly running: Running;
  /** Claimed and not started. They stay here through a push whose fate is unknown. */
  private readonly held = new Map<Start, Lease>();
  private interrupted: string[] = [];
  private wake = (): void => {};

  constructor(
    private readonly queue: Queue,
    private readonly options: WorkerOptions,
    private readonly machine: string,
    private state: QueueState,
    folder: string,
  ) {
    this.outbox = new Outbox(folder, (message) => this.sayOnce(message));
    this.running = new Running(this.outbox, (ran) => {
      this.ran.push(ran);
      if (!options.once && this.ran.length > MOST_REMEMBERED) this.ran.shift();
      options.onProgress(`${ran.id}: ${ran.status} (${ran.reason ?? `exit code ${ran.exitCode}`})`);
      this.wake();
    });
  }

  async work(): Promise<WorkerReport> {
    const { once, signal, onProgress } = this.options;
    await this.outbox.load();
    await pruneTaskClaims(this.queue, this.state).catch((error: unknown) =>
      onProgress(`Old claims are left in place: ${messageOf(error)}`),
    );
    if (!once) onProgress(`Working as ${this.machine} on ${this.state.branch}. Press Ctrl-C to stop.`);
    const stop = (): void => void this.running.stopAll();
    signal.addEventListener('abort', stop);
    try {
      await this.loop();
    } finally {
      signal.removeEventListener('abort', stop);
      await this.running.stopAll();
      await this.windUp();
    }
    const unpushed = this.outbox.list().map(({ id }) => id);
    return { machine: this.machine, ran: this.ran, interrupted: this.interrupted, unpushed };
  }

  private loop(): Promise<void> {
    const { once, signal } = this.options;
    let failures = 0;
    return poll(signal, async () => {
      const wake = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      try {
        const wasIdle = this.running.size === 0;
        if (await this.round()) return 0;
        failures = 0;
        if (once && wasIdle && this.running.size === 0) return 'done';
        return { ms: Math.min(this.pollMs(), this.running.size > 0 ? BUSY_POLL_MS : Infinity), wake };
      } catch (error) {
        if (signal.aborted) return 'done';
        failures++;
        if (this.isFatal(error, failures)) throw error;
        this.sayOnce(`${messageOf(error)}; trying again`);
        return { ms: pauseAfter(error, Math.min(RETRY_MS * 2 ** (failures - 1), this.pollMs())), wake };
      }
    });
  }

  private pollMs(): number {
    return this.state.settings.pollSeconds * 1000;
  }

  /** Trouble with the remote or the settings never ends a task that is running. */
  private isFatal(error: unknown, failures: number): boolean {
    if (this.running.size > 0) return false;
    if (error instanceof UsageError || !(error instanceof TowerError)) return true;
    return Boolean(this.options.once) && failures >= MOST_FAILURES;
  }

  /** True when there may be more to take at once. */
  private async round(): Promise<boolean> {
    const state = (this.state = await this.queue.refresh());
    this.running.stopWithdrawn(state);
    const [broken] = errorsIn(state.settings.problems);
    if (broken) throw new UsageError(describeProblem(broken));
    const machine = machineNames(state.settings, this.options, state.tasks);
    for (const problem of diagnose(state, machine)) this.sayOnce(describeProblem(problem));
    const pinned = await readPinned(this.options.env);
    // Going on would refuse, and so use up, every task in the queue.
    if (pinned?.problem) throw new UsageError(describeProblem(pinned.problem));
    if (pinned) for (const warning of allowListWarnings(pinned.patterns)) this.sayOnce(`${pinned.file}: ${warning}`);

    const open = state.settings.enabled ? openTasksFor(state, machine) : [];
    const claims = open.length > 0 ? await readTaskClaims(this.queue) : new Map<string, TaskClaim>();
    const repeats = this.reviewClaims(open, claims);
    try {
      if (await queueCopies(this.queue, state, this.machine)) return true;
      await this.claimSome(open.filter((task) => task.status === 'pending' && !claims.has(claimName(task))));
      const published = await this.push({ starts: [...this.held.keys()], repeats });
      for (const [start, claim] of this.held) {
        if (!published.started.includes(start)) continue;
        this.held.delete(start);
        this.start(start.task, claim, published.state, pinned?.patterns);
      }
      for (const { id } of published.repeated) this.options.onProgress(`${id}: safe to repeat, so it is pending again`);
      return (await this.releaseHeld()) > 0 || repeats.length > 0;
    } catch (error) {
      if (!(error instanceof PushRefused || error instanceof UsageError)) throw error;
      await this.releaseHeld();
      throw error instanceof PushRefused ? new UsageError(refusedPush(state, error).message) : error;
    }
  }

  /** A claim that cannot be freed runs out, and its task is reported as interrupted. */
  private async releaseHeld(): Promise<number> {
    const claims = [...this.held.values()];
    this.held.clear();
    return (await Promise.allSettled(claims.map((claim) => claim.release()))).length;
  }

  private async claimSome(free: readonly Task[]): Promise<void> {
    const { held, machine, options } = this;
    let taken: Map<string, TaskClaim> | undefined;
    for (const task of free) {
      if (options.signal.aborted || this.running.size + held.size >= this.state.settings.maxConcurrent) return;
      if (taken?.has(claimName(task))) continue;
      const claim = await claimTask(this.queue, task, machine, options.leaseMs);
      if (claim) held.set(startOf(task, machine), claim);
      // Whoever won has probably taken the next ones too.
      else taken = await readTaskClaims(this.queue);
    }
  }

  /** Reports the tasks that will not move by themselves, and returns those that may be repeated. */
  private reviewClaims(open: readonly Task[], claims: ReadonlyMap<string, TaskClaim>): Task[] {
    const repeats: Task[] = [];
    this.interrupted = [];
    for (const task of open) {
      const claim = claims.get(claimName(task));
      if (!claim || this.outbox.list().some(({ id, attempt }) => id === task.id && attempt === task.attempt)) continue;
      if (claim.state === 'finished' && task.status === 'pending') {
        this.sayOnce(
          `${task.id}: pending, but ${claim.holder} has run it; to run it again: squad-tower tasks retry ${task.id}`,
        );
      }
      if (claim.state !== 'expired') continue;
      const advice = task.safeToRepeat ? '' : `; to run it again: squad-tower tasks retry ${task.id}`;
      this.sayOnce(`${task.id}: interrupted, ${claim.holder} stopped renewing its lease${advice}`);
      if (task.safeToRepeat) repeats.push(task);
      else this.interrupted.push(task.id);
    }
    return repeats;
  }

  private start(task: Task, claim: Lease, { settings, branch }: QueueState, pinned?: readonly string[]): void {
    const { env, onProgress } = this.options;
    onProgress(`${task.id}: claimed`);
    const timeoutMinutes = task.timeoutMinutes ?? settings.timeoutMinutes;
    const allowList = pinned ?? settings.allowList;
    this.running.start(
      { task, machine: this.machine, root: this.queue.root, env, allowList, timeoutMinutes },
      claim,
      branch,
    );
    if (this.options.signal.aborted) void this.running.stopAll();
  }

  private async push(changes: Pick<Batch, 'starts' | 'repeats'>): Promise<Published> {
    const { branch } = this.state;
    const results = this.outbox.list().filter((result) => result.branch === branch);
    const published = await publish(this.queue, this.state, { ...changes, results });
    if (published.state.branch === branch) for (const result of results) await this.outbox.drop(result);
    return published;
  }

  private async windUp(): Promise<void> {
    if (this.outbox.list().length === 0 && this.held.size === 0) return;
    try {
      this.state = await this.queue.refresh();
      // One that was marked keeps its claim, whose end will report it as interrupted.
      const texts = new Set(this.state.tasks.map(({ text }) => text));
      for (const start of this.held.keys()) if (texts.has(start.marked)) this.held.delete(start);
      await this.releaseHeld();
      await this.push({ starts: [], repeats: [] });
    } catch (error) {
      if (!(error instanceof PushRefused)) this.sayOnce(messageOf(error));
    }
    for (const { id, branch } of this.outbox.list()) {
      this.sayOnce(`${id}: its result is kept in ${this.outbox.folder}; the next \`tasks run\` on ${branch} pushes it`);
    }
  }

  private sayOnce(message: string): void {
    if (this.said.has(message)) return;
    this.said.add(message);
    this.options.onProgress(message);
  }
}
