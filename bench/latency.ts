/** `latency [REPOSITORY]`: from a push to its check in the Action with an empty cache, beside conflibot's method. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { reconcile } from '../src/engine/reconcile.js';
import type { FakeRepository } from '../test/support/github/index.js';
import { git, gitEnvironment } from '../test/support/repository.js';
import { percentile, show, wholeNumber } from './figures.js';
import { buildMonorepo } from './monorepo.js';
import { type Stage, startAction, unlimited, withStage } from './stage.js';

const OPEN_PULLS = 100;

/** The newest branches are opened, and a first run gives each its check. */
async function populate(stage: Stage, source: string): Promise<FakeRepository> {
  const { hub } = stage;
  const base = git(source, 'symbolic-ref', '--short', 'HEAD');
  const repo = hub.createRepository('acme/real', { empty: true, defaultBranch: base });
  git(repo.gitDir, 'fetch', '--quiet', '--no-tags', source, '+refs/heads/*:refs/heads/*');
  const newest = git(source, 'branch', '--sort=-committerdate', '--format=%(refname:lstrip=2)').split('\n');
  const heads = newest.filter((name) => name !== base).slice(0, OPEN_PULLS);
  for (const head of heads.toReversed()) repo.openPull({ head, base });
  const target = {
    connection: { apiUrl: hub.url, token: hub.actionsToken(repo) },
    repo: { owner: repo.owner, repo: repo.name },
    cacheFolder: stage.folder(),
  };
  while (!heads.every((_, index) => repo.checkOf(index + 1))) {
    const { skipped, failures, outcomes } = await reconcile(target);
    assert.ok(outcomes.length > 0, `No check was written: ${skipped ?? failures.join('; ')}`);
  }
  return repo;
}

/** The Action is stopped once the check has arrived. */
async function timeAction(stage: Stage, repo: FakeRepository, sha: string): Promise<number> {
  const event = join(stage.folder(), 'event.json');
  writeFileSync(event, JSON.stringify(repo.payload({ action: 'synchronize', pull_request: {} })));
  const started = performance.now();
  const action = startAction(stage, repo, 'pull_request_target', {
    GITHUB_EVENT_PATH: event,
  });
  let elapsed = Number.NaN;
  const remove = stage.hub.intercept(({ method, path, body }, proceed) => {
    if (method === 'POST' && path.endsWith('/check-runs') && (body as { head_sha: string }).head_sha === sha) {
      elapsed = performance.now() - started;
      action.kill('SIGKILL');
    }
    return proceed();
  });
  await action.catch((error: unknown) => assert.ok(elapsed > 0, String(error))).finally(remove);
  assert.ok(elapsed > 0, 'the push got no check');
  return elapsed;
}

/** A clone, and one `git merge-tree` for each other pull request. It pays for no start-up and no call to the API. */
async function timeBaseline(stage: Stage, repo: FakeRepository, base: string, sha: string, others: readonly string[]) {
  const cwd = stage.folder();
  const run = (...args: string[]) => execa('git', args, { cwd, env: gitEnvironment, extendEnv: false, reject: false });
  const merge = (...sides: string[]) => run('merge-tree', '--write-tree', '--name-only', '--no-messages', ...sides);
  // GitHub has made this merge beforehand.
  const { stdout } = await run('-C', repo.gitDir, 'merge-tree', '--write-tree', base, sha);
  const merged = git(repo.gitDir, 'commit-tree', stdout.split('\n')[0] ?? '', '-p', base, '-p', sha, '-m', 'Merge');
  git(repo.gitDir, 'update-ref', 'refs/test/merge', merged);
  const url = `${stage.hub.url.replace('//', `//x-access-token:${stage.hub.actionsToken(repo)}@`)}/${repo.fullName}`;

  const started = performance.now();
  const cloned = await run('clone', '--quiet', '--config=remote.origin.fetch=refs/test/*:refs/test/*', url, '.');
  assert.equal(cloned.exitCode, 0, cloned.stderr);
  for (const other of others) await merge(merged, other);
  return performance.now() - started;
}

async function measure(stage: Stage, path: string | undefined, pushes: number): Promise<void> {
  const source = path ?? stage.folder();
  if (!path) buildMonorepo(source, OPEN_PULLS);
  const repo = await populate(stage, source);
  const open = repo.state.pulls().length;
  const samples: { ours: number; baseline: number }[] = [];
  for (let push = 0; push < pushes; push += 1) {
    const number = open - Math.floor((push * open) / pushes);
    const { head, base } = repo.pull(number);
    stage.hub.advanceClock(2000);
    const sha = repo.commit(head.ref, { 'pushed.txt': `${number}\n` });
    const others = Array.from({ length: open }, (_, at) => repo.pull(at + 1).head.sha).filter((it) => it !== sha);
    const ours = await timeAction(stage, repo, sha);
    const baseline = await timeBaseline(stage, repo, base.ref, sha, others);
    samples.push({ ours, baseline });
    show(`#${number}: ${ours.toFixed(0)} ms, against ${baseline.toFixed(0)}`, repo.checkOf(sha)?.output.title ?? '');
  }
  const median = (figure: (sample: (typeof samples)[number]) => number) => percentile(samples.map(figure), 0.5);
  console.log(`${open} open pull requests; median of ${pushes} pushes`);
  show('From the start of the Action to the check', `${median(({ ours }) => ours).toFixed(0)} ms`);
  show('Clone, and merge with each other', `${median(({ baseline }) => baseline).toFixed(0)} ms`);
  show("Our share of that method's time", median(({ ours, baseline }) => ours / baseline).toFixed(2));
}

export async function run(args: string[]): Promise<void> {
  const options = { pushes: { type: 'string', default: '3' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const pushes = wholeNumber('pushes', values.pushes, 1, OPEN_PULLS);
  await withStage(unlimited((stage) => measure(stage, positionals[0], pushes)));
}
