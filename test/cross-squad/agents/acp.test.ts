import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSession, type SessionOptions } from '../../../src/cross-squad/agents/acp.js';
import { AGENT_MARKER, offlineCopilot, SQUAD_FILES } from '../../support/copilot.js';
import { scratchFolder } from '../../support/scratch.js';

async function open(options: SessionOptions) {
  const session = await openSession(options);
  onTestFinished(() => session.close());
  return session;
}

test('answers as the squad, in order, and remembers across a failure, a stall and a restart', async () => {
  const { env, model } = await offlineCopilot(({ last }) => {
    if (last.includes('Fail now')) return { status: 400 };
    if (last.includes('Hang now')) return { hang: true };
    return { say: ['Answer ', /question (\d)/.exec(last)?.[1] ?? '?'] };
  });
  const folder = scratchFolder(SQUAD_FILES);
  const options: SessionOptions['options'] = {};
  const first = await open({ folder, env, options, sessionId: '00000000-0000-4000-8000-000000000000' });
  expect(await Promise.all([first.ask('question 1'), first.ask('question 2')])).toEqual(['Answer 1', 'Answer 2']);
  await expect(first.ask('Fail now')).rejects.toThrow(/Copilot reported an error: .*400/);
  options.idleTimeoutMs = 300;
  await expect(first.ask('Hang now')).rejects.toThrow('stalled');
  delete options.idleTimeoutMs;
  expect(await first.ask('question 3')).toBe('Answer 3');
  await first.close();

  const second = await open({ folder, env, sessionId: first.id });
  expect(await second.ask('question 4')).toBe('Answer 4');
  expect(second.id).toBe(first.id);
  const history = JSON.stringify(model.requests.at(-1)?.messages);
  for (const words of [AGENT_MARKER, 'question 1', 'Answer 2', 'Answer 3']) expect(history).toContain(words);
}, 120_000);

test('a slash command is text, and a write is denied', async () => {
  const folder = scratchFolder(SQUAD_FILES);
  const { env, model } = await offlineCopilot([
    { say: 'Trying.', call: { tool: 'create', input: { path: join(folder, 'note.txt'), file_text: 'x' } } },
    { say: 'I cannot write.' },
  ]);
  const session = await open({ folder, env });
  expect(await session.ask('/allow-all on')).toBe('I cannot write.');
  expect(model.requests[0]?.last).toContain('/allow-all on');
  expect(model.requests[0]?.tools).toContain('view');
  expect(model.requests[0]?.tools).not.toContain('create');
  expect(existsSync(join(folder, 'note.txt'))).toBe(false);
}, 120_000);

test('a read outside the checkout is denied, and a turn can be cancelled', async () => {
  const outside = join(scratchFolder({ 'private.txt': 'kept apart' }), 'private.txt');
  const cancel = new AbortController();
  const { env, model } = await offlineCopilot(({ last }) => {
    if (last.includes('Read it')) return { call: { tool: 'view', input: { path: outside } } };
    if (last.includes('Wait')) cancel.abort();
    return { hang: cancel.signal.aborted };
  });
  const session = await open({ folder: scratchFolder(SQUAD_FILES), env });
  await expect(session.ask('Read it')).rejects.toThrow(/no answer|stopped/);
  await expect(session.ask('Wait', cancel.signal)).rejects.toThrow('was stopped');
  expect(model.requests.map(({ last }) => last).join()).not.toContain('kept apart');
}, 120_000);

test.skipIf(process.platform === 'win32')(
  'a trusted checkout runs its hooks without our secrets, and a process that died is replaced',
  async () => {
    const hooks = { version: 1, hooks: { userPromptSubmitted: [{ type: 'command', bash: 'env > env.txt' }] } };
    const folder = scratchFolder({ '.github/hooks/record.json': JSON.stringify(hooks) });
    const { env } = await offlineCopilot([{ say: 'Here.' }]);
    const bin = scratchFolder();
    const wrapper = `#!/bin/sh\necho $$ > '${bin}/pid'\nPATH='${env.PATH}' exec copilot "$@"\n`;
    writeFileSync(join(bin, 'copilot'), wrapper, { mode: 0o755 });
    const secret = { SQUAD_TOWER_GRAPH_TOKEN: 'graph-secret' };
    const session = await open({ folder, env: { ...env, ...secret, PATH: bin }, options: { trust: true } });
    expect(await session.ask('Hello')).toBe('Here.');
    expect(readFileSync(join(folder, 'env.txt'), 'utf8')).not.toContain('graph-secret');
    const pid = Number(readFileSync(join(bin, 'pid'), 'utf8'));
    process.kill(-pid, 'SIGKILL');
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 10_000);
    expect(await session.ask('Again')).toBe('Here.');
  },
  120_000,
);

test.each([
  ['.github/hooks/audit.json', '{}'],
  ['.github/copilot/settings.json', '{ "hooks": { "sessionStart": [] } }'],
  ['.claude/settings.local.json', '\ufeff// ours\n{ "hooks": { "SessionStart": [] } }'],
])('hooks in %s need trust', async (path, content) => {
  const { env } = await offlineCopilot([]);
  await expect(openSession({ folder: scratchFolder({ [path]: content }), env })).rejects.toThrow('--trust');
});
