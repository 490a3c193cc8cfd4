/** 100 webhooks a second over 100 repositories, while a heavy one is busy. `--postgres` shares them between two replicas. */
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { FakeGitHub, FakeRepository } from '../test/support/github/index.js';
import { setBranch, syncBranches } from '../test/support/github/pulls.js';
import { lines } from '../test/support/repository.js';
import { percentile, show, sum, wholeNumber } from './figures.js';
import type { Delivery, Receipt } from './sender.js';
import {
  drained,
  errorsOf,
  type Replica,
  type Stage,
  showEndings,
  startReplica,
  TWO_TEAMS,
  unlimited,
  until,
  withStage,
} from './stage.js';
import { populate } from './webhook.js';

/** Three pull requests are opened and labelled, and two pushes send two webhooks each. */
const WEBHOOKS_EACH = 10;
const WEBHOOKS_PER_SECOND = 100;
/** Unpaced, or the heavy repository would spend its time waiting. */
const UNPACED = { SQUAD_TOWER_WRITES_PER_MINUTE: '1000000' };
const [UI_PULL, API_PULL, STRAYING_PULL] = [1, 2, 3];

interface Story {
  repo: FakeRepository;
  /** What people do during the flood. The commits exist beforehand, since making one blocks the fake. */
  steps: (() => unknown)[];
}

/** The commits of every story, in a repository that the App is not installed on. */
function buildTemplate(hub: FakeGitHub) {
  const repo = hub.createRepository('templates/shop', { files: TWO_TEAMS, installed: false });
  repo.commit('ui', { 'shared/types.ts': lines(30, { 5: 'from ui' }) });
  function laterCommit(branch: string, first: string, second: string): string {
    const parent = repo.commit(branch, { [first]: 'new\n' });
    const details = { parent, message: 'More', author: 'maintainer', date: new Date() };
    return repo.state.bare.commit(`refs/later/${branch}`, { [second]: lines(30, { 5: branch }) }, details);
  }
  const api = laterCommit('api', 'api/new.ts', 'shared/types.ts');
  return { gitDir: repo.gitDir, later: { api, straying: laterCommit('straying', 'ui/new.ts', 'api/orders.ts') } };
}

/** Each repository has its own owner, and so its own installation and limits. */
function prepare(hub: FakeGitHub, { gitDir, later }: ReturnType<typeof buildTemplate>, index: number): Story {
  const repo = hub.createRepository(`owner-${index}/shop`, { empty: true });
  cpSync(gitDir, repo.gitDir, { recursive: true });
  syncBranches(repo.state);
  const open = (head: string, team: string) => () => repo.openPull({ head, labels: [`team:${team}`] });
  const push = (branch: keyof typeof later) => () => setBranch(repo.state, branch, later[branch], 'maintainer');
  return { repo, steps: [open('ui', 'ui'), open('api', 'api'), open('straying', 'ui'), push('api'), push('straying')] };
}

/** The last pushes show in the checks, and both sides of the conflict have been told exactly once. */
function hasConverged({ repo }: Story): boolean {
  const checkNames = (pull: number, path: string) => JSON.stringify(repo.checkOf(pull)?.output ?? '').includes(path);
  const news = new RegExp(`#${UI_PULL} .*conflicts with #${API_PULL}`);
  const toldOnce = (pull: number) => repo.state.issue(pull).comments.filter(({ body }) => news.test(body)).length === 1;
  return (
    checkNames(UI_PULL, 'shared/types.ts') &&
    checkNames(API_PULL, 'shared/types.ts') &&
    checkNames(STRAYING_PULL, 'api/orders.ts') &&
    toldOnce(UI_PULL) &&
    toldOnce(API_PULL)
  );
}

async function startReplicas(stage: Stage, postgres: boolean): Promise<Replica[]> {
  if (!postgres) return [await startReplica(stage, UNPACED)];
  const database = await (await import('../test/support/postgres.js')).startPostgres();
  stage.atEnd(() => database.stop());
  const env = { ...UNPACED, DATABASE_URL: database.url };
  return [await startReplica(stage, env), await startReplica(stage, env)];
}

/** Plays every repository's first step, then every second one, and so on. `receipts` fills as answers arrive. */
async function flood(stage: Stage, stories: readonly Story[], replicas: readonly Replica[]) {
  const sender = fork(new URL('sender.ts', import.meta.url));
  stage.atEnd(() => sender.kill());
  await once(sender, 'message');
  const receipts: Receipt[] = [];
  sender.on('message', (receipt: Receipt) => receipts.push(receipt));
  const sent = { all: 0, ours: 0 };
  let echo = true;
  stage.hub.onEvent((event, payload) => {
    // The shift gives each repository's webhooks to both replicas.
    const url = replicas[(sent.all + Math.floor(sent.ours / stories.length)) % replicas.length]?.webhookUrl ?? '';
    sent.all += 1;
    if (!echo) sent.ours += 1;
    if (sender.connected) sender.send({ url, event, payload, echo } satisfies Delivery);
  });
  stage.atEnd(() => stage.hub.deliverTo(undefined));
  const started = Date.now();
  for (const turn of stories[0]?.steps.keys() ?? []) {
    for (const { steps } of stories) {
      const early = started + (sent.ours * 1000) / WEBHOOKS_PER_SECOND - Date.now();
      // Even when it is late, or the fake would answer no call until the flood had ended.
      await sleep(Math.max(early, 0));
      echo = false;
      steps[turn]?.();
      echo = true;
    }
  }
  return { started, receipts, answered: () => receipts.length === sent.all };
}

interface Size {
  count: number;
  heavyPulls: number;
  postgres: boolean;
  /** For the whole benchmark. */
  seconds: number;
}

async function measure(stage: Stage, { count, heavyPulls, postgres, seconds }: Size): Promise<void> {
  const { hub } = stage;
  const secondsLeft = () => Math.round(seconds - process.uptime() + began);
  const began = process.uptime();
  const template = buildTemplate(hub);
  const stories = Array.from({ length: count }, (_, index) => prepare(hub, template, index));
  const heavy = populate(stage, heavyPulls);
  const heavyPush = heavy.payload();
  // It is left alone until the flood.
  heavy.state.archived = true;
  const replicas = await startReplicas(stage, postgres);
  stage.atEnd(() => showEndings(replicas));
  await drained(replicas, count, secondsLeft());
  show('Set up in', `${(process.uptime() - began).toFixed(0)} s`);
  showEndings(replicas);
  heavy.state.archived = false;
  const wakeHeavy = () => Promise.all(replicas.map(({ webhookUrl }) => hub.deliver(webhookUrl, 'push', heavyPush)));
  const total = async (name: string) => sum(await Promise.all(replicas.map((replica) => replica.metric(name))));
  const cpuBefore = await total('process_cpu_seconds_total');
  for (const { logs } of replicas) logs.length = 0;
  hub.clearLog();

  await wakeHeavy();
  const { started, receipts, answered } = await flood(stage, stories, replicas);
  let memory = 0;
  const times = new Map<Story, number>();
  stage.atEnd(() => show('Converged', `${times.size} of ${count}`));
  await until('all had converged', secondsLeft(), async () => {
    memory = Math.max(memory, await total('process_resident_memory_bytes'));
    for (const story of stories) if (!times.has(story) && hasConverged(story)) times.set(story, Date.now());
    return times.size === count;
  });
  const converged = Date.now();
  const heavyChecks = new Set(heavy.state.checks.map((check) => check.head_sha)).size;
  // That ends its work, which would go on for many minutes.
  heavy.state.archived = true;
  await wakeHeavy();
  await until('all webhooks were answered', 15, answered);

  const ours = receipts.filter(({ echo }) => !echo);
  const isAccepted = ({ status }: Receipt) => status >= 200 && status < 300;
  const latency = (share: number) =>
    percentile(
      ours.map(({ ms }) => ms),
      share,
    ).toFixed(0);
  const after = (time: number) => `${((time - started) / 1000).toFixed(1)} s`;
  const each = (amount: number) => (amount / count).toFixed(1);
  show('Queue', postgres ? 'PostgreSQL, two replicas' : 'in the process');
  show(
    'Webhooks',
    `${ours.length} over ${count} repositories in ${after(Math.max(...ours.map(({ sentAt }) => sentAt)))}`,
  );
  show("Further webhooks, from the App's own writes", String(receipts.length - ours.length));
  show('Acknowledged', `${receipts.filter(isAccepted).length} of ${receipts.length}`);
  show('Acknowledgement: median, 99%, slowest', `${latency(0.5)}, ${latency(0.99)}, ${latency(1)} ms`);
  show('Half converged, from the first webhook', after(percentile([...times.values()], 0.5)));
  show('All converged', after(converged));
  show('The heavy repository by then', `${heavyChecks} of ${heavyPulls} checks`);
  const ended = replicas.flatMap((replica) => replica.runs());
  const secondsOf = (some: typeof ended) => sum(some.map(({ seconds = 0 }) => seconds));
  const ofHeavy = secondsOf(ended.filter(({ repository }) => repository === heavy.fullName));
  show("Its share of the workers' time", `${ofHeavy.toFixed(0)} of ${secondsOf(ended).toFixed(0)} s`);

  await drained(replicas, count, secondsLeft());
  memory = Math.max(memory, await total('process_resident_memory_bytes'));
  const runs = replicas.map((replica) => replica.runs().length);
  show('Queue empty, later looks included', after(Date.now()));
  show('Runs per repository', `${each(sum(runs))} (${runs.join(' + ')} in all)`);
  show('Counted calls per repository', `${each(hub.countedCalls())}, of which ${each(hub.writes().length)} writes`);
  show(
    'CPU per repository, without git',
    `${each(((await total('process_cpu_seconds_total')) - cpuBefore) * 1000)} ms`,
  );
  show('Most memory seen per replica, without git', `${(memory / replicas.length / 2 ** 20).toFixed(0)} MB`);

  assert.equal(ours.length, count * WEBHOOKS_EACH);
  assert.ok(receipts.every(isAccepted), 'a webhook was not acknowledged');
  assert.ok(ofHeavy > 0, 'the heavy repository got no turn');
  assert.ok(stories.every(hasConverged), 'a later run undid the result');
  assert.ok(
    runs.every((amount) => amount > 0),
    'a replica took no work',
  );
  assert.deepEqual(errorsOf(replicas), []);
}

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      repositories: { type: 'string', default: '100' },
      'heavy-pulls': { type: 'string', default: '300' },
      postgres: { type: 'boolean', default: false },
      seconds: { type: 'string', default: '900' },
    },
  });
  const size = {
    count: wholeNumber('repositories', values.repositories, 5, 200),
    heavyPulls: wholeNumber('heavy-pulls', values['heavy-pulls'], 2, 1000),
    postgres: values.postgres,
    seconds: wholeNumber('seconds', values.seconds, 10, 3600),
  };
  await withStage(unlimited((stage) => measure(stage, size)));
}
