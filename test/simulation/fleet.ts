import { writeFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { startApp } from '../support/app.js';
import type { FakeGitHub } from '../support/github/index.js';
import { scratchFolder } from '../support/scratch.js';
import type { Random } from './random.js';

type Replica = Awaited<ReturnType<typeof startApp>>;

export interface Database {
  url: string;
  kill(): Promise<unknown>;
  restart(): Promise<unknown>;
}

/** The scheduled run is what makes up for a lost webhook, so here it comes round in seconds. */
const INTERVAL_SECONDS = '4';

/** The built `serve`: two replicas on a database, or one on its own queue. What is killed is started again. */
export class Fleet {
  /** Those that were killed too, for their logs. */
  private readonly all: Replica[] = [];
  private readonly alive = new Map<Replica, string>();
  private readonly starting: Promise<unknown>[] = [];
  private databaseBack: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly hub: FakeGitHub,
    private readonly random: Random,
    private readonly database?: Database,
  ) {}

  async start() {
    await Promise.all(Array.from({ length: this.database ? 2 : 1 }, () => this.launch(scratchFolder())));
  }

  webhookUrls() {
    return [...this.alive.keys()].map(({ webhookUrl }) => webhookUrl);
  }

  logs() {
    return this.all.flatMap(({ logs }) => logs).sort((a, b) => String(a.time).localeCompare(String(b.time)));
  }

  copyLogsTo(file: string) {
    const copy = () =>
      writeFileSync(
        file,
        this.logs()
          .map((line) => `${JSON.stringify(line)}\n`)
          .join(''),
      );
    const timer = setInterval(copy, 1000);
    onTestFinished(() => {
      clearInterval(timer);
      copy();
    });
  }

  /** Its successor gets either an empty disk or whatever the kill left on the old one. */
  killReplica() {
    if (this.alive.size === 0) return;
    const [replica, cache] = this.random.pick([...this.alive]);
    this.alive.delete(replica);
    const next = this.random.chance(0.5) ? cache : scratchFolder();
    this.starting.push(replica.stop('SIGKILL').then(() => this.launch(next)));
  }

  killDatabase() {
    const { database } = this;
    this.databaseBack = this.databaseBack.then(() => database?.kill()).then(() => database?.restart());
  }

  async recovered() {
    await Promise.all([this.databaseBack, ...this.starting]);
  }

  private async launch(cache: string) {
    const replica = await startApp(this.hub, {
      SQUAD_TOWER_CACHE: cache,
      // Hours of history pass in a minute here, and the usual pace would only make us wait.
      SQUAD_TOWER_WRITES_PER_MINUTE: '100000',
      SQUAD_TOWER_INTERVAL: INTERVAL_SECONDS,
      ...(this.database && { DATABASE_URL: this.database.url }),
    });
    this.all.push(replica);
    this.alive.set(replica, cache);
  }
}
