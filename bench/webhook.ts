/** From the webhook of a push to its check, with 300 open pull requests in a repository of 20,000 files. */
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import type { FakeGitHub, FakeRepository } from '../test/support/github/index.js';
import { git } from '../test/support/repository.js';
import { percentile, show, wholeNumber } from './figures.js';
import { buildMonorepo } from './monorepo.js';
import { errorsOf, type Replica, type Stage, showEndings, startReplica, unlimited, until, withStage } from './stage.js';

/** So that the pushes go to different teams. */
const PULL_STRIDE = 37;

interface Sample {
  total: number;
  fake: number;
  requests: number;
  run: number;
}

/** They are drafts, which get the same checks as others, and no comments to catch up on. */
export function populate({ hub }: Stage, pulls: number, settings?: string): FakeRepository {
  const repo = hub.createRepository('acme/monorepo', { empty: true });
  buildMonorepo(repo.gitDir, pulls);
  const heads = repo.branches().filter((name) => name !== 'main');
  if (settings) repo.commit('main', { '.github/squad-tower.yml': settings });
  for (const head of heads) repo.openPull({ head, draft: true, labels: [`team:${head.split('/')[0]}`] });
  return repo;
}

/** Reads only the log, since asking for metrics would take the App's time. */
function caughtUp(app: Replica, runsBefore: number): Promise<void> {
  return until('a run had nothing left to do', 300, () =>
    app
      .runs()
      .slice(runsBefore)
      .some(({ result }) => result === 'done'),
  );
}

/** Adds a line to every file of the pull request, so that none of its merges can be reused. */
export function pushTo(repo: FakeRepository, number: number): { ref: string; sha: string } {
  const { ref } = repo.pull(number).head;
  const paths = git(repo.gitDir, 'diff', '--name-only', `main...${ref}`).split('\n');
  const edits = paths.map(
    (path) => [path, `pushed to ${ref}\n${git(repo.gitDir, 'show', `${ref}:${path}`)}\n`] as const,
  );
  return { ref, sha: repo.commit(ref, Object.fromEntries(edits)) };
}

/** Notes when the commit's check arrives, and for how long until then the fake was at work on any request. */
function watch(hub: FakeGitHub, sha: string): { stop(): Omit<Sample, 'run'> } {
  const started = performance.now();
  const sample = { total: Number.NaN, fake: 0, requests: 0 };
  let serving = 0;
  let busySince = 0;
  const remove = hub.intercept(async ({ method, path, body }, proceed) => {
    if (!Number.isNaN(sample.total)) return proceed();
    if (method === 'POST' && path.endsWith('/check-runs') && (body as { head_sha: string }).head_sha === sha) {
      sample.total = performance.now() - started;
      return proceed();
    }
    sample.requests += 1;
    if (serving++ === 0) busySince = performance.now();
    return proceed().finally(() => {
      if (--serving === 0) sample.fake += performance.now() - busySince;
    });
  });
  return {
    stop() {
      remove();
      return sample;
    },
  };
}

async function timePush({ hub }: Stage, app: Replica, repo: FakeRepository, number: number): Promise<Sample> {
  const { ref, sha } = pushTo(repo, number);
  const runs = app.runs().length;
  const watcher = watch(hub, sha);
  await hub.deliver(app.webhookUrl, 'push', repo.payload({ ref: `refs/heads/${ref}`, after: sha }));
  await caughtUp(app, runs);
  assert.ok(repo.checkOf(sha), `the push to #${number} got no check`);
  return { ...watcher.stop(), run: (app.runs()[runs]?.seconds ?? Number.NaN) * 1000 };
}

async function measure(stage: Stage, pulls: number, pushes: number): Promise<void> {
  // The search for breakages follows the check, and would add minutes to each run.
  const repo = populate(stage, pulls, 'breakages: { enabled: false }');
  // Unpaced, or the first checks would take five minutes.
  const app = await startReplica(stage, { SQUAD_TOWER_WRITES_PER_MINUTE: '1000000' });
  stage.atEnd(() => showEndings([app]));
  await caughtUp(app, 0);
  const samples: Sample[] = [];
  for (let push = 0; push < pushes; push += 1) {
    samples.push(await timePush(stage, app, repo, ((pulls - 1 + push * PULL_STRIDE) % pulls) + 1));
  }
  function report(label: string, figure: (sample: Sample) => number, unit = ' ms'): void {
    const at = (share: number): string => percentile(samples.map(figure), share).toFixed(0);
    show(label, `${at(0.5)}${unit} (${at(0)} to ${at(1)})`);
  }
  console.log(`${pulls} open pull requests; median and range of ${pushes} pushes`);
  report('From webhook to check', ({ total }) => total);
  report('  while the fake GitHub was answering', ({ fake }) => fake);
  report("  the App's own time", ({ total, fake }) => total - fake);
  report('Requests before the check, git included', ({ requests }) => requests, '');
  report('The whole run, with the fake', (sample) => sample.run);
  assert.deepEqual(errorsOf([app]), []);
}

export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      pulls: { type: 'string', default: '300' },
      pushes: { type: 'string', default: '7' },
    },
  });
  const [pulls, pushes] = [wholeNumber('pulls', values.pulls, 2, 1000), wholeNumber('pushes', values.pushes, 1, 100)];
  await withStage(unlimited((stage) => measure(stage, pulls, pushes)));
}
