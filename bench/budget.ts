/** What a push to one pull request costs of GitHub's quota, beside the scheduled run's full read and the App's quiet run. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { FakeGitHub, FakeRepository } from '../test/support/github/index.js';
import { gitEnvironment } from '../test/support/repository.js';
import { show } from './figures.js';
import { built, drained, errorsOf, type Stage, startReplica, TWO_TEAMS, withStage } from './stage.js';

const SIZES = [30, 120];
const MOST_CALLS_FOR_A_PUSH = 15;

/** Each pull request closes an issue of its team and has a comment, so there is something to read deeply. */
function populate(hub: FakeGitHub, size: number): FakeRepository {
  const repo = hub.createRepository('acme/shop', { files: TWO_TEAMS });
  for (let index = 0; index < size; index += 1) {
    const team = index % 2 === 0 ? 'ui' : 'api';
    const labels = [`team:${team}`];
    const issue = repo.openIssue({ title: `Task ${index}`, labels });
    repo.commit(`work-${index}`, { [`${team}/part-${index}.ts`]: 'first\n' });
    const pull = repo.openPull({ head: `work-${index}`, body: `Closes #${issue.number}`, labels });
    repo.comment(pull.number, 'Looks right so far.');
  }
  return repo;
}

/** The counted calls of the built Action on a new runner, whose cache is empty. */
async function callsOfAction(stage: Stage, repo: FakeRepository, event: string): Promise<number> {
  const { hub } = stage;
  const temp = stage.folder();
  for (const name of ['output', 'summary']) writeFileSync(join(temp, name), '');
  hub.clearLog();
  await execa(process.execPath, [built('action/main.js')], {
    cwd: stage.folder(),
    timeout: 180_000,
    extendEnv: false,
    env: {
      ...gitEnvironment,
      HOME: temp,
      RUNNER_TEMP: temp,
      GITHUB_API_URL: hub.url,
      GITHUB_REPOSITORY: repo.fullName,
      GITHUB_EVENT_NAME: event,
      GITHUB_OUTPUT: join(temp, 'output'),
      GITHUB_STEP_SUMMARY: join(temp, 'summary'),
      'INPUT_GITHUB-TOKEN': hub.actionsToken(repo),
    },
  });
  return hub.countedCalls();
}

async function measure(stage: Stage, size: number): Promise<void> {
  const { hub } = stage;
  const repo = populate(hub, size);
  // The ledger does not rely on what changed in the last two seconds.
  await sleep(2100);
  // The App writes the first checks, because it can be told not to pace them; the Action would take minutes.
  const app = await startReplica(stage, { SQUAD_TOWER_WRITES_PER_MINUTE: '1000000' });
  await drained([app], 1);
  async function poke(): Promise<void> {
    const runs = app.runs().length;
    hub.clearLog();
    await hub.deliver(app.webhookUrl, 'push', repo.payload({ ref: 'refs/heads/main' }));
    await drained([app], runs + 1);
  }
  await poke();
  await poke();
  const replies = hub.requests.filter(({ kind }) => kind === 'api').length;
  const quiet = { counted: hub.countedCalls(), writes: hub.writes().length };

  const timer = await callsOfAction(stage, repo, 'schedule');
  assert.deepEqual(
    hub.writes().filter(({ kind }) => kind === 'api'),
    [],
    'the repository had not settled',
  );
  const sha = repo.commit('work-0', { 'ui/part-0.ts': 'second\n' });
  const push = await callsOfAction(stage, repo, 'push');

  console.log(`${size} open pull requests and ${size} open issues`);
  show('  Action, empty cache: one push', `${push} counted calls`);
  show(
    "  Action, empty cache: the scheduled run's full read",
    `${timer} counted calls (${(timer / push).toFixed(1)} times as many)`,
  );
  show('  App, a webhook with nothing changed', `${quiet.counted} counted of ${replies} calls, ${quiet.writes} writes`);

  assert.equal(repo.checkOf(sha)?.conclusion, 'success', 'the pushed commit got no passing check');
  assert.ok(push <= MOST_CALLS_FOR_A_PUSH, `a push may cost ${MOST_CALLS_FOR_A_PUSH} calls`);
  assert.ok(replies > 0, 'the App did not look');
  assert.deepEqual(quiet, { counted: 0, writes: 0 });
  assert.deepEqual(errorsOf([app]), []);
}

export async function run(args: string[]): Promise<void> {
  assert.deepEqual(args, [], 'this benchmark takes no arguments');
  for (const size of SIZES) await withStage((stage) => measure(stage, size));
}
