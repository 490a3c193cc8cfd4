/** What the benchmarks of the App and the Action share: the fake GitHub, the built product, and a way to end them. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { groupBy } from '../src/util/collections.js';
import { type FakeGitHub, type FakeRepository, startFakeGitHub } from '../test/support/github/index.js';
import { gitEnvironment, lines } from '../test/support/repository.js';
import { type LogLine, listening, serveEnvironment } from '../test/support/serve.js';
import { show, sum } from './figures.js';

export const TWO_TEAMS = {
  '.squad/workstreams.json': JSON.stringify({
    workstreams: ['ui', 'api'].map((name) => ({ name, labelFilter: `team:${name}`, folderScope: [name] })),
  }),
  'ui/cart.ts': lines(30),
  'api/orders.ts': lines(30),
  'shared/types.ts': lines(30),
};

export interface Stage {
  hub: FakeGitHub;
  folder(): string;
  /** Steps run in reverse order, also after a failure. */
  atEnd(step: () => unknown): void;
}

/** For a measure of time, which a wait for one of GitHub's rate limits would swamp. */
export function unlimited<T>(use: (stage: Stage) => Promise<T>): (stage: Stage) => Promise<T> {
  return (stage) => {
    stage.hub.limits.lift();
    return use(stage);
  };
}

export async function withStage<T>(use: (stage: Stage) => Promise<T>): Promise<T> {
  const root = mkdtempSync(join(tmpdir(), 'tower-bench-'));
  const hub = await startFakeGitHub();
  const steps: (() => unknown)[] = [];
  try {
    return await use({ hub, folder: () => mkdtempSync(join(root, 'part-')), atEnd: (step) => void steps.push(step) });
  } finally {
    for (const step of steps.toReversed()) await step();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    await hub.close();
  }
}

export function built(path: string): string {
  return fileURLToPath(new URL(`../dist/${path}`, import.meta.url));
}

/** The built Action on a new runner, whose cache is empty. */
export function startAction(stage: Stage, repo: FakeRepository, event: string, env: Record<string, string> = {}) {
  const temp = stage.folder();
  for (const name of ['output', 'summary']) writeFileSync(join(temp, name), '');
  return execa(process.execPath, [built('action/main.js')], {
    cwd: stage.folder(),
    timeout: 180_000,
    extendEnv: false,
    env: {
      ...gitEnvironment,
      HOME: temp,
      TMPDIR: temp,
      RUNNER_TEMP: temp,
      GITHUB_API_URL: stage.hub.url,
      GITHUB_REPOSITORY: repo.fullName,
      GITHUB_EVENT_NAME: event,
      GITHUB_OUTPUT: join(temp, 'output'),
      GITHUB_STEP_SUMMARY: join(temp, 'summary'),
      'INPUT_GITHUB-TOKEN': stage.hub.actionsToken(repo),
      ...env,
    },
  });
}

export interface Replica {
  webhookUrl: string;
  logs: LogLine[];
  runs(): LogLine[];
  /** The sum of the samples of `/metrics` whose name and labels start like this. */
  metric(start: string): Promise<number>;
}

export async function startReplica(stage: Stage, env: Record<string, string | undefined> = {}): Promise<Replica> {
  const home = stage.folder();
  const child = execa(process.execPath, [built('cli/main.js'), 'serve'], {
    cwd: home,
    reject: false,
    extendEnv: false,
    forceKillAfterDelay: 20_000,
    env: { ...gitEnvironment, HOME: home, ...serveEnvironment(stage.hub, join(home, 'cache')), ...env },
  });
  stage.atEnd(() => {
    child.kill();
    return child;
  });
  const server = await listening(child);
  return {
    ...server,
    async metric(start) {
      const page = await server.metrics();
      const samples = page.split('\n').filter((line) => line.startsWith(start));
      if (samples.length === 0) throw new Error(`/metrics has no ${start}`);
      return sum(samples.map((line) => Number(line.split(' ').at(-1))));
    },
  };
}

export async function until(what: string, seconds: number, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Waited ${seconds} s in vain until ${what}`);
    await sleep(200);
  }
}

/** Waits until at least `runs` runs have ended, and none is running, waiting or planned. */
export async function drained(replicas: readonly Replica[], runs: number, seconds = 300): Promise<void> {
  await until('the queue was empty', seconds, async () => {
    if (sum(replicas.map((replica) => replica.runs().length)) < runs) return false;
    return sum(await Promise.all(replicas.map((replica) => replica.metric('squad_tower_queue_depth')))) === 0;
  });
}

export function errorsOf(replicas: readonly Replica[]): LogLine[] {
  return replicas.flatMap(({ logs }) => logs.filter(({ level }) => level === 'error' || level === 'fatal'));
}

/** How the runs ended, and each kind of error with its count. */
export function showEndings(replicas: readonly Replica[]): void {
  const ended = groupBy(
    replicas.flatMap((replica) => replica.runs()),
    ({ result }) => String(result),
  );
  show('Runs', [...ended].map(([result, { length }]) => `${length} ${result}`).join(', '));
  const kindOf = ({ msg, err, failure }: LogLine) => `${msg}: ${JSON.stringify(failure ?? err)}`;
  const kinds = groupBy(errorsOf(replicas), (line) => kindOf(line).replace(/owner-\d+/g, 'OWNER'));
  for (const [kind, { length }] of kinds) console.log(`  ${length} times: ${kind}`);
}
