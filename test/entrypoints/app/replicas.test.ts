import { createHmac } from 'node:crypto';
import { describe, expect, onTestFinished, test } from 'vitest';
import { appEnvironment, eventually, startApp } from '../../support/app.js';
import { tower } from '../../support/cli.js';
import { useFakeGitHub } from '../../support/github/use.js';
import { hasPostgres, startPostgres } from '../../support/postgres.js';

const streams = [{ name: 'ui', labelFilter: 'team:ui', folderScope: ['ui'] }];

async function setting() {
  const [cluster, hub] = await Promise.all([startPostgres(), useFakeGitHub()]);
  onTestFinished(() => cluster.stop());
  const repo = hub.createRepository('acme/shop', { files: { '.squad/streams.json': JSON.stringify({ streams }) } });
  function open(head: string) {
    repo.commit(head, { [`ui/${head}.ts`]: 'a\n' });
    repo.openPull({ head, labels: ['team:ui'] });
  }
  return { cluster, hub, repo, open, env: { DATABASE_URL: cluster.url } };
}

describe.skipIf(!hasPostgres)('serve with DATABASE_URL', () => {
  test("a killed replica's run is taken over", async () => {
    const { hub, repo, open, env } = await setting();
    open('one');
    let held = 0;
    hub.intercept(async (request) => {
      if (request.path.endsWith('/pulls') && (held += 1) === 1) await new Promise(() => {});
    });
    const doomed = await startApp(hub, env);
    await eventually(() => expect(held).toBe(1));
    const heir = await startApp(hub, env);
    await eventually(async () => expect(await heir.metrics()).toContain('queue_depth{state="waiting"} 1'));
    expect(held).toBe(1);
    await doomed.stop('SIGKILL');
    await heir.idle();
    expect(repo.checkOf(1)?.conclusion).toBe('success');
    const metrics = await heir.metrics();
    expect(metrics).toMatch(/squad_tower_api_calls_total\{method="POST",status="201"\} [1-9]/);
    expect(metrics).toMatch(/squad_tower_api_remaining\{installation="\d+"\} [1-9]/);
    expect((await heir.stop()).exitCode).toBe(0);
  });

  test('it refuses webhooks while the database is down, also from the start, and recovers', async () => {
    const { cluster, hub, repo, open, env } = await setting();
    await cluster.kill();
    const app = await startApp(hub, { ...env, LOG_LEVEL: 'trace' });
    const status = async (path: string) => (await fetch(app.url + path)).status;
    async function deliver() {
      const body = JSON.stringify({ installation: { id: 1 }, repository: { full_name: 'acme/shop' } });
      const signature = `sha256=${createHmac('sha256', hub.app.webhookSecret).update(body).digest('hex')}`;
      const headers = { 'x-github-event': 'push', 'x-github-delivery': '1', 'x-hub-signature-256': signature };
      const request = { method: 'POST', body, headers: { ...headers, 'content-type': 'application/json' } };
      return (await fetch(app.webhookUrl, request)).status;
    }

    for (const number of [1, 2]) {
      await cluster.kill();
      expect([await deliver(), await status('/readyz')]).toEqual([503, 503]);
      expect([await status('/healthz'), await status('/metrics')]).toEqual([200, 200]);
      await cluster.restart();
      await eventually(async () => expect(await status('/readyz')).toBe(200));
      hub.deliverTo(app.webhookUrl);
      open(`branch${number}`);
      await eventually(() => expect(repo.checkOf(number)?.conclusion).toBe('success'));
    }
    await cluster.kill();
    expect((await app.stop()).exitCode).toBe(0);
    expect(JSON.stringify(app.logs)).toContain('the database failed');
    expect(JSON.stringify(app.logs)).not.toContain(new URL(cluster.url).password);
  });

  test('a wrong password gets one line that does not repeat it', async () => {
    const { cluster, hub } = await setting();
    const DATABASE_URL = Object.assign(new URL(cluster.url), { password: 'mistyped' }).href;
    const { exitCode, stdout, stderr } = await tower(['serve'], { env: { ...appEnvironment(hub), DATABASE_URL } });
    expect(exitCode).toBe(2);
    expect(stderr).toMatch(/^.*PostgreSQL refused DATABASE_URL: password authentication failed.*$/);
    expect(stdout + stderr).not.toContain('mistyped');
  });
});
