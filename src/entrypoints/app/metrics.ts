import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Queue } from './queue.js';

/** No label names a repository: the page needs no token. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;

  readonly webhooks: Counter<'status'> = new Counter({
    name: 'squad_tower_webhooks_total',
    help: 'Webhook deliveries, by the HTTP status of our answer',
    labelNames: ['status'],
    registers: [this.#registry],
  });

  readonly runs: Histogram<'result'> = new Histogram({
    name: 'squad_tower_run_seconds',
    help: 'Time taken to reconcile one repository',
    labelNames: ['result'],
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300],
    registers: [this.#registry],
  });

  readonly effects: Counter<'kind' | 'status'> = new Counter({
    name: 'squad_tower_effects_total',
    help: 'Writes that the rules wanted, by what became of them',
    labelNames: ['kind', 'status'],
    registers: [this.#registry],
  });

  readonly calls: Counter<'method' | 'status'> = new Counter({
    name: 'squad_tower_api_calls_total',
    help: "Replies from GitHub's API to runs. A 304 costs no quota",
    labelNames: ['method', 'status'],
    registers: [this.#registry],
  });

  readonly remaining: Gauge<'installation'> = new Gauge({
    name: 'squad_tower_api_remaining',
    help: "Calls left in an installation's hourly quota, as of its last reply",
    labelNames: ['installation'],
    registers: [this.#registry],
  });

  readonly #depth = new Gauge({
    name: 'squad_tower_queue_depth',
    help: 'Repositories in the queue',
    labelNames: ['state'],
    registers: [this.#registry],
  });

  readonly #age = new Gauge({
    name: 'squad_tower_queue_oldest_seconds',
    help: 'How long the oldest waiting repository has waited',
    registers: [this.#registry],
  });

  constructor(private readonly queue: Queue) {
    collectDefaultMetrics({ register: this.#registry });
  }

  async render(): Promise<string> {
    // With the database down the other figures matter most. The queue's are then unknown, not zero.
    const stats = await this.queue.stats().catch(() => undefined);
    for (const state of ['waiting', 'running', 'delayed'] as const)
      this.#depth.set({ state }, stats?.[state] ?? Number.NaN);
    this.#age.set(stats?.oldestWaitSeconds ?? Number.NaN);
    return this.#registry.metrics();
  }
}
