import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { tower } from '../../support/cli.js';
import { SQUAD_FILES } from '../../support/copilot.js';
import { lines, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { SHOP_FILES, useShop } from '../../support/shop.js';
import { connect } from './connect.js';

function shop() {
  const repository = TestRepository.create(scratchFolder(), { ...SHOP_FILES, ...SQUAD_FILES });
  repository.branch('squad/ui-team/1-cart', { 'shared/types.ts': lines(30, { 5: 'ui' }) });
  repository.branch('squad/api-team/2-orders', { 'shared/types.ts': lines(30, { 5: 'api' }) });
  return repository.folder;
}

async function withAgent(script: string) {
  const cwd = shop();
  const other = TestRepository.create(scratchFolder(), SQUAD_FILES).folder;
  await tower(['squads', 'add', 'payments', other], { cwd });
  const agent = join(scratchFolder(), 'agent');
  writeFileSync(agent, `#!/bin/sh\n${script}\n`);
  chmodSync(agent, 0o755);
  return { cwd, other, env: { SQUAD_TOWER_AGENT: agent } };
}

describe.each(['stdio', 'http'] as const)('over %s', (transport) => {
  test('the tools answer about a clone', async () => {
    const cwd = shop();
    const { tools, call } = await connect(transport, cwd);
    expect(tools.filter((tool) => !tool.outputSchema)).toEqual([]);
    expect(tools.filter((tool) => !tool.annotations?.readOnlyHint).map(({ name }) => name)).toEqual([
      'next',
      'claim',
      'release',
      'ask',
      'requests_cancel',
      'signal_send',
      'signal_ack',
      'signal_relay',
    ]);

    const printed = await tower(['who', 'shared/types.ts', '--json'], { cwd });
    expect((await call('who', { paths: ['shared/types.ts'] })).data).toEqual(JSON.parse(printed.stdout));
    expect((await call('who', { paths: ['shared', 'ui'], limit: 1 })).data.omitted).toEqual({ 'paths[0].changes': 1 });
    expect((await call('scan')).data.pairs).toMatchObject([{ crossTeam: true, conflicts: ['shared/types.ts'] }]);
    expect((await call('board', { team: 'ui-team' })).data.teams[0].colliding).toHaveLength(1);
    expect((await call('route', { text: 'Fix ui/cart.ts' })).data.team).toBe('ui-team');
    expect(await call('next')).toMatchObject({ isError: true, text: expect.stringContaining('GITHUB_TOKEN') });
    expect(await call('who', { paths: [] })).toMatchObject({ isError: true, text: expect.stringContaining('paths') });
  });

  test('a squad is read and asked, with progress, and a long answer comes in pages', async () => {
    const { cwd, other, env } = await withAgent('seq 1 4000');
    const { call } = await connect(transport, cwd, env);
    expect((await call('squads')).data.squads).toMatchObject([{ name: 'payments' }]);
    expect((await call('read', { squad: 'payments' })).data.members).toEqual([{ name: 'Lead', role: 'Lead' }]);
    expect((await call('read', { squad: other })).isError).toBe(transport === 'http');

    const question = { squad: 'payments', question: 'Count', via: 'sync' };
    for (const wider of [{ trust: true }, { allowTools: ['all'] }]) {
      expect((await call('ask', { ...question, ...wider })).isError).toBe(true);
    }
    expect((await call('requests_list')).data.requests).toEqual([]);

    const onprogress = vi.fn();
    const { data: first } = await call('ask', question, { onprogress });
    expect(onprogress).toHaveBeenCalled();
    const { data: rest } = await call('requests_show', { id: first.id, offset: first.nextOffset });
    expect(`${first.answer}${rest.answer}`.trim()).toBe(Array.from({ length: 4000 }, (_, n) => n + 1).join('\n'));
    expect((await call('requests_wait', { id: first.id })).data.state).toBe('answered');
    expect(await call('requests_cancel', { id: first.id })).toMatchObject({
      isError: true,
      data: { state: 'answered' },
    });
  });
});

test.each([
  ['stdio', 'cancels'],
  ['stdio', 'leaves'],
  ['http', 'cancels'],
  ['http-2025', 'cancels'],
  ['http-2025', 'leaves'],
] as const)('over %s the agent ends when the client %s', async (transport, how) => {
  const file = join(scratchFolder(), 'pid');
  const { cwd, env } = await withAgent(`echo $$ > ${file}.new; mv ${file}.new ${file}; exec sleep 30`);
  const { client, call } = await connect(transport, cwd, env);
  const stop = new AbortController();
  const asking = call('ask', { squad: 'payments', question: 'Wait', via: 'sync' }, { signal: stop.signal }).catch(
    String,
  );
  await expect.poll(() => existsSync(file), { timeout: 15_000 }).toBe(true);
  if (how === 'cancels') stop.abort();
  else await client.close();
  await asking;
  await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(file, 'utf8')), 0)).toThrow('ESRCH'), 8000);
});

test('next, board and who read GitHub', async () => {
  const { repo, propose, asApp } = await useShop();
  const { number } = repo.openIssue({ title: 'Cart', labels: ['team:ui'] });
  repo.openIssue({ title: 'Checkout', labels: ['team:ui'], body: `Depends on #${number}` });
  const pull = propose('squad/api-team/9-types', { 'shared/types.ts': 'x\n' });
  const { call } = await connect('stdio', shop(), { GITHUB_API_URL: asApp.apiUrl, GITHUB_TOKEN: asApp.token });
  expect((await call('next', { repo: 'acme/shop' })).data.issues).toMatchObject([{ number, unblocks: 1 }]);
  const { issues } = (await call('next', { repo: 'acme/shop', claim: true, as: 'ui-1' })).data;
  expect(issues).toMatchObject([{ number, claim: { holder: 'ui-1' } }]);
  expect((await call('board', { repo: 'acme/shop' })).data.dependencies).toMatchObject([{ waitsFor: { number } }]);
  const { data } = await call('who', { repo: 'acme/shop', paths: ['shared'] });
  expect(data.paths[0].changes).toMatchObject([{ pull: { number: pull } }]);
});

test('a signal is sent, read and acknowledged', async () => {
  const { call } = await connect('stdio', shop());
  const team = 'ui-team';
  const { data: sent } = await call('signal_send', { to: team, type: 'question', subject: 'Ready?', body: 'Say.' });
  const [{ id }] = sent.signals;
  expect((await call('signal_inbox', { team })).data.signals).toMatchObject([{ id, body: 'Say.' }]);
  expect((await call('signal_outbox')).data.signals).toMatchObject([{ id, delivered: true }]);
  expect((await call('signal_status', { team })).data.teams).toMatchObject([{ unread: 1 }]);
  expect((await call('signal_ack', { id, team })).data.already).toBe(false);
  expect((await call('signal_inbox', { team })).data.signals).toEqual([]);
  expect((await call('signal_relay')).data.delivered).toEqual([]);
});
