/** What the App's scheduled run costs of GitHub's quota when nothing changed, with the same token and with a new one. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { show } from './figures.js';
import { drained, errorsOf, type Stage, startReplica, TWO_TEAMS, withStage } from './stage.js';

async function measure(stage: Stage, size: number): Promise<void> {
  const { hub } = stage;
  hub.limits.lift();
  const repo = hub.createRepository('acme/shop', { files: size > 0 ? TWO_TEAMS : { 'README.md': 'Shop\n' } });
  for (let index = 0; index < size; index += 1) {
    repo.commit(`work-${index}`, { [`ui/part-${index}.ts`]: 'first\n' });
    repo.comment(repo.openPull({ head: `work-${index}`, labels: ['team:ui'] }).number, 'Looks right so far.');
  }
  // The ledger does not rely on what changed in the last two seconds.
  await sleep(2100);
  const app = await startReplica(stage, { SQUAD_TOWER_WRITES_PER_MINUTE: '1000000' });
  await drained([app], 1);
  async function callsAfter(event: string, action: string): Promise<number> {
    const runs = app.runs().length;
    hub.clearLog();
    await hub.deliver(app.webhookUrl, event, repo.payload({ action }));
    await drained([app], runs + 1);
    assert.deepEqual(hub.writes(), [], 'the repository had not settled');
    return hub.countedCalls();
  }

  // The first makes the App take a new token and begin a round. The second starts the same kind of run, and keeps the token.
  const renewed = await callsAfter('installation', 'unsuspend');
  const kept = await callsAfter('check_suite', 'rerequested');
  show(
    size > 0 ? `${size} open pull requests` : 'Without Squad',
    `${kept} counted calls, and ${renewed} with a new token`,
  );
  assert.equal(kept, 0);
  assert.ok(renewed > 0, 'the token did not change');
  assert.deepEqual(errorsOf([app]), []);
}

export async function run(args: string[]): Promise<void> {
  for (const size of args.length > 0 ? args.map(Number) : [0, 30, 120])
    await withStage((stage) => measure(stage, size));
}
