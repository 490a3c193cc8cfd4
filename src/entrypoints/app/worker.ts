import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { WRITES_PER_HOUR } from '../../engine/budget.js';
import type { RunReport, reconcile } from '../../engine/reconcile.js';
import { WRITES_PER_RUN } from '../../platform/forge/effects.js';
import { fullName } from '../../platform/forge/repo-name.js';
import type { Connection } from '../../platform/github/connection.js';
import { statusOf } from '../../platform/github/errors.js';
import { RateLimited } from '../../util/errors.js';
import type { Installations } from './installations.js';
import type { Metrics } from './metrics.js';
import { type Attempt, isScheduled, type Job, keyOf, type Rerun, type Worker } from './queue.js';
import { backOffMs, type Ending, rerunAfter } from './rerun.js';
import { Allowance, type UsageStore } from './usage.js';

interface Options {
  reconcile: typeof reconcile;
  installations: Pick<Installations, 'connect' | 'connectTo' | 'renewToken'>;
  usage: UsageStore;
  writesPerMinute: number;
  cacheFolder: string;
  /** By repository, for each run under way: what tells it that a newer event waits. */
  running?: Map<string, AbortController>;
  metrics: Metrics;
  log: Logger;
}

interface RunOptions extends Options {
  allowance: Allowance;
  /** The hints that have been logged, each with its repository. */
  hinted: LRUCache<string, true>;
}

export function createWorker(options: Options): Worker {
  const hinted = new LRUCache<string, true>({ max: 50_000 });

  async function attempt(job: Job, state: Attempt, log: Logger): Promise<Rerun | undefined> {
    const { setbacks, signal } = state;
    // GitHub limits an installation, not a repository, and may ban one that keeps calling.
    const allowance = new Allowance(options.usage, job.installationId, options.writesPerMinute);
    const start = await allowance.begin(job.followUp, isScheduled(job));
    if (start === 'later') return { job, afterMs: backOffMs(job.followUp ? 0 : 3), setbacks };
    if (start !== 'now') return rerunAfter(job, { result: 'limited', until: start }, setbacks);

    const stopTimer = options.metrics.runs.startTimer();
    const ending = await run(job, state, { ...options, log, allowance, hinted });
    if (ending.result === 'limited') {
      log.warn(
        { until: ending.until },
        "GitHub's rate limit was reached: this installation waits, and then goes on by itself",
      );
    }
    const seconds = Number(stopTimer({ result: ending.result }).toFixed(3));
    await allowance
      .end(ending.result === 'limited' ? ending.until : undefined)
      .catch((error: unknown) => log.warn({ err: error }, 'the use of the rate limit was not recorded'));
    const rerun = signal.aborted ? undefined : rerunAfter(job, ending, setbacks);
    const rerunInSeconds = rerun && Math.round(rerun.afterMs / 1000);
    log.info({ result: ending.result, thorough: job.thorough, seconds, rerunInSeconds }, 'run ended');
    return rerun;
  }

  return (job, state) => {
    const log = options.log.child({ repository: fullName(job.repo), installation: job.installationId });
    return attempt(job, state, log).catch((error: unknown) => {
      log.error({ err: error }, 'the run could not begin');
      return { job, afterMs: backOffMs(0), setbacks: state.setbacks };
    });
  };
}

/** Counts a connection's calls, and charges its writes to the run. */
function watched(
  connection: Connection,
  installation: number | undefined,
  { metrics, allowance }: RunOptions,
): Connection {
  return {
    ...connection,
    onReply({ method, status, remaining, limit, resetAt }) {
      metrics.calls.inc({ method, status });
      if (installation !== undefined && remaining !== undefined) {
        metrics.remaining.set({ installation }, remaining);
        if (limit && resetAt) allowance.sawQuota(remaining, limit, resetAt);
      }
      if (method !== 'GET' && method !== 'HEAD') allowance.wrote();
    },
  };
}

async function run(job: Job, { signal: stopped, overtaken }: Attempt, options: RunOptions): Promise<Ending> {
  const { installations, cacheFolder, log, allowance } = options;
  const signal = AbortSignal.any([stopped, allowance.usedUp]);
  const newer = new AbortController();
  options.running?.set(keyOf(job), newer);
  try {
    const connection = watched(await installations.connect(job.installationId), job.installationId, options);
    const report = await options.reconcile({
      connection,
      async connectTo(repo) {
        const other = await installations.connectTo(repo);
        return other && watched(other, undefined, options);
      },
      repo: job.repo,
      cacheFolder,
      thorough: job.thorough,
      deep: true,
      giveWay: overtaken ? AbortSignal.any([newer.signal, overtaken]) : newer.signal,
      writesPerHour: (options.writesPerMinute * WRITES_PER_HOUR) / WRITES_PER_RUN,
      signal,
      beforeWrite: () => allowance.beforeWrite(),
    });
    record(report, options);
    const ending = endingOf(report);
    return ending.result === 'unfinished' && allowance.usedUp.aborted ? { result: 'paced' } : ending;
  } catch (error) {
    if (stopped.aborted) return { result: 'unfinished', progressed: false };
    if (error instanceof RateLimited) return { result: 'limited', until: error.retryAt };
    if (signal.aborted) return { result: 'paced' };
    log.error({ err: error }, 'the run failed');
    const status = statusOf(error);
    if (status === 401) installations.renewToken(job.installationId);
    return { result: status === 404 || status === 410 || status === 451 ? 'unreachable' : 'failed' };
  } finally {
    options.running?.delete(keyOf(job));
  }
}

function record(
  { repository, outcomes, failures, hints, skipped }: RunReport,
  { metrics, log, hinted }: RunOptions,
): void {
  if (skipped) log.info({ reason: skipped }, 'repository left alone');
  for (const { effect, status, reason } of outcomes) {
    metrics.effects.inc({ kind: effect.kind, status });
    const level = status === 'failed' || status === 'refused' ? 'warn' : 'info';
    log[level]({ kind: effect.kind, number: 'number' in effect ? effect.number : undefined, status, reason }, 'effect');
  }
  for (const hint of hints) {
    const key = `${repository} ${hint}`;
    if (!hinted.has(key)) log.warn({ hint }, 'hint');
    hinted.set(key, true);
  }
  for (const failure of failures) log.error({ failure }, 'part of the run failed');
}

function endingOf({ outcomes, failures, again, retryAt }: RunReport): Ending {
  if (retryAt) return { result: 'limited', until: retryAt };
  const some = (wanted: string): boolean => outcomes.some(({ status }) => status === wanted);
  // One item that keeps failing must not slow down, or end, the runs that work off the writes for the others.
  if (failures.length > 0 && !(some('done') && some('deferred'))) return { result: 'failed' };
  if (again) return { result: 'unfinished', progressed: some('done') };
  return { result: 'done' };
}
