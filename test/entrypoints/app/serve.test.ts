import pMap from 'p-map';
import { expect, onTestFinished, test } from 'vitest';
import { appEnvironment, eventually, startApp } from '../../support/app.js';
import { spawnTower, tower } from '../../support/cli.js';
import { APP_BOT, type FakeGitHub, type FakeRequest } from '../../support/github/index.js';
import { useFakeGitHub } from '../../support/github/use.js';
import { listening } from '../../support/serve.js';

const teams = ['ui', 'api'].map((name) => ({ name, labelFilter: `team:${name}`, folderScope: [name] }));
const files = { '.squad/streams.json': JSON.stringify({ streams: teams }), 'ui/a.ts': 'a\n', 'api/b.ts': 'b\n' };

function repositoryOn(hub: FakeGitHub, name = 'acme/shop') {
  const repo = hub.createRepository(name, { files });
  function open(head: string, path = 'ui/a.ts') {
    repo.commit(head, { [path]: `${head}\n` });
    return repo.openPull({ head, labels: ['team:ui'] }).number;
  }
  return { repo, open };
}

/** Keeps matching requests unanswered until `release`. */
function hold(hub: FakeGitHub, matches: (request: FakeRequest) => boolean) {
  const gate = { held: 0, release: () => {} };
  const released = new Promise<void>((resolve) => {
    gate.release = resolve;
  });
  hub.intercept(async (request) => {
    if (!matches(request)) return;
    gate.held += 1;
    await released;
  });
  return gate;
}

test('start-up reconciles every installation, and a restart with an empty cache writes nothing', async () => {
  const hub = await useFakeGitHub();
  const shop = repositoryOn(hub);
  const site = repositoryOn(hub, 'other/site');
  hub.createRepository('acme/old', { files, archived: true });
  shop.open('one');
  shop.open('two');
  site.open('stray', 'api/b.ts');

  const app = await startApp(hub);
  await eventually(() => expect(app.runs()).toHaveLength(2));
  expect(shop.repo.checkOf(1)?.conclusion).toBe('success');
  expect(shop.repo.commentsOf(1)).toMatchObject([{ user: { login: APP_BOT }, body: expect.stringContaining('#2') }]);
  expect(site.repo.checkOf(1)?.conclusion).toBe('failure');
  expect((await fetch(`${app.url}/readyz`)).status).toBe(200);
  const metrics = await app.metrics();
  expect(metrics).toContain('squad_tower_effects_total{kind="check",status="done"} 3');
  expect(metrics).toContain('squad_tower_run_seconds_count{result="done"} 2');
  expect(await app.stop()).toMatchObject({ exitCode: 0, stderr: '' });

  hub.clearLog();
  const restarted = await startApp(hub);
  await eventually(() => expect(restarted.runs()).toMatchObject([{ result: 'done' }, { result: 'done' }]));
  expect(hub.writes()).toEqual([]);
});

test('a webhook brings the check, and our own writes end in silence', async () => {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  const app = await startApp(hub, { LOG_LEVEL: 'trace' });
  await app.idle();
  hub.deliverTo(app.webhookUrl);
  open('stray', 'api/b.ts');
  await app.idle({ delayed: true });
  expect(repo.checkOf(1)?.conclusion).toBe('failure');
  expect(hub.writes().filter(({ path }) => path.includes('/check-runs'))).toHaveLength(1);
  expect(new Set(hub.deliveries.map(({ status }) => status))).toEqual(new Set([200]));
  expect(JSON.stringify(app.logs)).not.toMatch(/ghs_|eyJ|PRIVATE KEY|fake-webhook-secret/);
});

test('the API lags behind the only webhook, and the follow-up catches up (bulldozer#187)', async () => {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  const app = await startApp(hub);
  await app.idle();
  open('one');
  const catchUp = hub.intercept(({ path }) => {
    if (!path.endsWith('/pulls')) return undefined;
    catchUp();
    return { status: 200, body: [] };
  });
  await hub.deliver(app.webhookUrl, 'pull_request', repo.payload({ action: 'opened' }));
  await eventually(() => expect(app.runs()).toHaveLength(3));
  expect(repo.checkOf(1)?.conclusion).toBe('success');
});

test('a burst is acknowledged while a run is stuck, and becomes one run', async () => {
  const hub = await useFakeGitHub();
  const { repo } = repositoryOn(hub);
  const gate = hold(hub, ({ path }) => path === '/repos/acme/shop');
  const app = await startApp(hub);
  await eventually(() => expect(gate.held).toBe(1));
  const answers = await Promise.all(
    Array.from({ length: 30 }, () => hub.deliver(app.webhookUrl, 'push', repo.payload())),
  );
  expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
  expect(gate.held).toBe(1);
  expect(await app.metrics()).toContain('squad_tower_queue_depth{state="waiting"} 1');
  gate.release();
  await eventually(() => expect(app.runs().slice(0, 2)).toMatchObject([{ thorough: true }, { rerunInSeconds: 5 }]));
});

test('a scheduled run finds a pull request whose webhook was lost, and reads with ETags', async () => {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  const app = await startApp(hub, { SQUAD_TOWER_INTERVAL: '1' });
  await eventually(() => expect(app.runs()).not.toEqual([]));
  open('one');
  await eventually(() => expect(repo.checkOf(1)?.conclusion).toBe('success'));
  await eventually(() => expect(hub.requests.map(({ status }) => status)).toContain(304));
});

test.each([true, false])('a new installation is reconciled (its event lists repositories: %s)', async (listed) => {
  const hub = await useFakeGitHub();
  repositoryOn(hub);
  const app = await startApp(hub);
  await app.idle();
  const { repo, open } = repositoryOn(hub, 'other/site');
  open('one');
  await hub.deliver(app.webhookUrl, 'installation', {
    action: 'created',
    installation: { id: repo.installationId },
    repositories: listed ? [{ full_name: repo.fullName }] : undefined,
  });
  await eventually(() => expect(repo.checkOf(1)?.conclusion).toBe('success'));
});

test('GitHub is down at start-up, then refuses a token and fails a write: the check still comes', async () => {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  open('one');
  const recover = hub.intercept(() => ({ status: 503, body: { message: 'Down' } }));
  const tokenAccepted = hub.intercept(({ path, headers }) => {
    if (path !== '/installation/repositories') return;
    tokenAccepted();
    hub.revoke(headers.authorization?.split(' ')[1] ?? '');
  });
  const writesWork = hub.intercept(({ method, path }) => {
    if (method !== 'POST' || !path.endsWith('/check-runs')) return undefined;
    writesWork();
    return { status: 502, body: { message: 'Bad gateway' } };
  });
  const app = await startApp(hub);
  expect((await fetch(`${app.url}/readyz`)).status).toBe(503);
  expect((await fetch(`${app.url}/healthz`)).status).toBe(200);
  recover();
  await eventually(() => expect(app.runs().at(-1)?.result).toBe('done'));
  expect(app.runs().map(({ result }) => result)).toEqual(['failed', 'failed', 'done']);
  expect(repo.checkOf(1)?.conclusion).toBe('success');
});

test.skipIf(process.platform === 'win32')('SIGTERM lets the write in progress finish and starts no other', async () => {
  const hub = await useFakeGitHub();
  const { open } = repositoryOn(hub);
  open('one');
  open('two');
  const gate = hold(hub, ({ method, path }) => method === 'POST' && path.startsWith('/repos/'));
  const app = await startApp(hub);
  await eventually(() => expect(gate.held).toBe(1));
  const stopped = app.stop();
  await eventually(() => expect(app.logs.at(-1)?.msg).toBe('stopping'));
  gate.release();
  expect(await stopped).toMatchObject({ exitCode: 0, stderr: '' });
  expect(hub.writes().filter(({ kind }) => kind === 'api')).toMatchObject([{ status: 201 }]);
  expect(app.logs.slice(-2).map(({ msg }) => msg)).toEqual(['run ended', 'stopped']);
});

test("another App's id, or a port in use, gets one line and exit 2", async () => {
  const hub = await useFakeGitHub();
  const serve = (env: object) => tower(['serve'], { env: { ...appEnvironment(hub), ...env } });
  expect(await serve({ APP_ID: '1' })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^squad-tower: GitHub refused APP_ID[^\n]*$/),
  });
  expect(await serve({ PORT: new URL(hub.url).port })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^squad-tower: port \d+ is in use[^\n]*$/),
  });
});

test('opening and labelling at once bring one label and one comment (repo-automation-bots#1171)', async () => {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  open('one');
  const app = await startApp(hub);
  await eventually(() => expect(app.runs()).toHaveLength(1));
  await app.idle();
  hub.clearLog();
  hub.deliverTo(app.webhookUrl);
  repo.commit('ui/two', { 'ui/a.ts': 'two\n' });
  const pull = repo.openPull({ head: 'ui/two' }).number;
  repo.addLabel(pull, 'urgent', 'maintainer');
  await eventually(() => expect(repo.commentsOf(pull)).toHaveLength(1));
  await app.idle({ delayed: true });
  const posts = (to: string) => hub.writes().filter(({ path }) => path.endsWith(`/issues/${pull}/${to}`));
  expect([posts('labels').length, posts('comments').length]).toEqual([1, 1]);
  expect(repo.labelsOf(pull)).toEqual(['urgent', 'team:ui']);
});

/** The App, idle after it has posted the check of one pull request. No webhook reaches it but those of `send`. */
async function appWithPull() {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  const pull = open('one');
  const app = await startApp(hub);
  await app.idle();
  async function send(event: string, payload: object, times = 1) {
    const before = app.runs().length;
    const answers = await pMap(Array.from({ length: times }), () => hub.deliver(app.webhookUrl, event, payload), {
      concurrency: 25,
    });
    expect(answers.filter(({ status }) => status !== 200)).toEqual([]);
    await eventually(() => expect(app.runs().length).toBeGreaterThan(before));
    await app.idle();
  }
  return { hub, repo, pull, send };
}

test("a merge group's webhook brings the check to the group's commit (policy-bot#548)", async () => {
  const { repo, pull, send } = await appWithPull();
  const sha = repo.enqueue([pull]);
  await send('merge_group', repo.payload({ action: 'checks_requested', merge_group: { head_sha: sha } }));
  expect(repo.checkOf(sha)?.conclusion).toBe('success');
});

test("1,001 edits of another bot's comment leave the check written once (policy-bot#470)", async () => {
  const { hub, repo, pull, send } = await appWithPull();
  const comment = repo.comment(pull, 'Coverage: 90%', 'coverage[bot]');
  await send('issue_comment', repo.payload({ action: 'edited', comment }, 'coverage[bot]'), 1001);
  expect(hub.writes().filter(({ path }) => path.includes('/check-runs'))).toHaveLength(1);
});

test('a push that is announced after its pull request was closed brings no write (mergify#5110)', async () => {
  const { hub, repo, pull, send } = await appWithPull();
  repo.commit('one', { 'api/b.ts': 'out of lane\n' });
  const late = repo.payload({ action: 'synchronize', pull_request: repo.pull(pull) });
  repo.closePull(pull);
  hub.clearLog();
  await send('pull_request', late);
  expect(hub.writes()).toEqual([]);
});

test('the App goes on working when the reader of its log has gone', async () => {
  const hub = await useFakeGitHub();
  const { repo, open } = repositoryOn(hub);
  const child = spawnTower(['serve'], { env: appEnvironment(hub) });
  onTestFinished(() => void child.kill());
  hub.deliverTo((await listening(child)).webhookUrl);
  child.stdout.destroy();
  // The end of the first one's run is logged, to nobody, before the second one's begins.
  for (const head of ['one', 'two']) {
    const pull = open(head, `ui/${head}.ts`);
    await eventually(() => expect(repo.checkOf(pull)?.conclusion).toBe('success'));
  }
  child.kill();
  expect(await child).toMatchObject({ exitCode: 0, stderr: '' });
});
