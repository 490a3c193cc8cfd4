import { describe, expect, it } from 'vitest';
import { CONFIG_FILE } from '../../../src/platform/config/schema.js';
import { proseOf } from '../../../src/util/text/prose.js';
import { useShop } from '../../support/shop.js';

const ROSTER = '# Team\n\n## Members\n\n| Name | Role |\n|---|---|\n| Lead | Lead |\n| Backend | Backend Dev |\n';
const noOtherToken = { connectTo: async () => undefined };

function subscribing(from: string, path = 'api') {
  return { [CONFIG_FILE]: `subscriptions:\n  contracts:\n    - { from: ${from}, paths: [${path}], to: Backend }\n` };
}

async function useSubscriber({ from = 'acme/orders', isPrivate = false } = {}) {
  const shop = await useShop({ '.squad/team.md': ROSTER });
  const source = shop.hub.createRepository(from, { files: { 'api/v1.json': '0' }, private: isPrivate });
  function change(edits: Parameters<typeof source.commit>[1], message: string, parent?: string | null) {
    shop.hub.advanceClock(5000);
    return source.commit('main', edits, { message, from: parent });
  }
  const old = change({ 'api/v1.json': '1' }, 'Old history');
  shop.hub.advanceClock(5000);
  shop.repo.commit('main', subscribing(from));
  async function requests() {
    const reply = await fetch(`${shop.hub.url}/repos/acme/shop/issues?state=all&direction=asc`, {
      headers: { authorization: `Bearer ${shop.hub.tokenFor()}` },
    });
    const issues = (await reply.json()) as {
      number: number;
      title: string;
      body: string;
      labels: { name: string }[];
    }[];
    return issues.filter(({ title }) => title.startsWith('[cross-squad]'));
  }
  return { ...shop, source, old, change, requests };
}

describe('a subscription to a contract', { timeout: 60_000 }, () => {
  it('files one routed request, updates it, and starts the next where it ended', async () => {
    const { repo, run, change, requests, writesOfNextRun } = await useSubscriber();
    change({ 'notes.md': 'x' }, 'Unrelated');
    expect((await run()).failures).toEqual([]);
    expect(await requests()).toEqual([]);

    change({ 'api/v1.json': '2' }, 'Fixes #1 `for` @maintainer');
    await run({ thorough: false });
    expect(await requests()).toEqual([]);
    await run();
    const [first] = await requests();
    expect(first.labels.map(({ name }) => name)).toContain('squad:backend');
    expect(first.body).toContain('Fixes #1');
    expect(first.body).not.toMatch(/Old history|Unrelated/);
    expect(proseOf(first.body)).not.toMatch(/#1|@maintainer/);
    expect(await writesOfNextRun()).toEqual([]);

    change({ 'api/v2.json': '1' }, 'Add v2');
    await run();
    expect((await requests()).map(({ body }) => body)).toEqual([expect.stringMatching(/2 files[^]*Add v2[^]*Fixes/)]);

    repo.removeLabel(first.number, 'squad:cross-squad');
    repo.closeIssue(first.number);
    await run();
    expect(await requests()).toHaveLength(1);
    change({ 'api/v1.json': null }, 'Drop v1');
    await run();
    const [, second] = await requests();
    expect(second.body).toContain('`api/v1.json` (deleted)');
    expect(second.body).not.toContain('Add v2');
  });

  it('works for the Action with a public source, and reports a force push only if the files differ', async () => {
    const { repo, run, change, requests, asAction, old, writesOfNextRun } = await useSubscriber();
    const action = { connection: asAction, ...noOtherToken };
    change({ 'api/v1.json': '2' }, 'Change');
    expect(await run(action)).toMatchObject({ failures: [] });
    const [first] = await requests();
    expect(first.labels.map(({ name }) => name)).toContain('squad:backend');
    repo.closeIssue(first.number);
    change({ 'api/v1.json': '2' }, 'Reworded', old);
    await run(action);
    expect(await requests()).toHaveLength(1);
    change({ 'notes.md': 'x' }, 'Taken back', old);
    await run(action);
    expect((await requests())[1].body).toMatch(/rewritten[^]*api\/v1.json/);
    expect(await writesOfNextRun()).toEqual([]);
  });

  it('takes nothing from a private source until the source allows it', async () => {
    const { run, change, requests, asAction } = await useSubscriber({ isPrivate: true });
    change({ 'api/secret.json': '1' }, 'Secret plan');
    const { hints } = await run({ connection: asAction, ...noOtherToken });
    expect(hints.filter((hint) => hint.includes('cross-repo-token'))).toHaveLength(1);
    const refused = await run();
    expect(refused.hints.join()).toContain('subscriptions.shareWith');
    expect(JSON.stringify(refused)).not.toMatch(/secret/i);
    expect(await requests()).toEqual([]);
    change({ [CONFIG_FILE]: 'subscriptions:\n  shareWith: [Acme/Shop]\n' }, 'Share');
    await run();
    expect((await requests())[0].body).toContain('Secret plan');
  });

  it('fails on a source that does not exist', async () => {
    const { run } = await useShop(subscribing('acme/gone'));
    expect((await run()).failures).toEqual([expect.stringContaining('subscription to acme/gone')]);
  });

  it('finishes when two repositories subscribe to each other, and one to itself', async () => {
    const { repo, run, change, requests } = await useSubscriber();
    change({ ...subscribing('acme/shop', 'server'), 'api/v1.json': '2' }, 'Subscribe back');
    const reports = await Promise.all([run(), run({ repo: { owner: 'acme', repo: 'orders' } })]);
    expect(reports.flatMap(({ failures }) => failures)).toEqual([]);
    expect(await requests()).toHaveLength(1);
    repo.commit('main', subscribing('acme/shop', 'misspelt'));
    expect((await run()).hints.join()).toContain('No file of acme/shop matches misspelt');
  });
});
