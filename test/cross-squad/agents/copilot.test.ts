import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { runAgent } from '../../../src/cross-squad/agents/run.js';
import type { AgentRun } from '../../../src/cross-squad/agents/types.js';
import { AGENT_MARKER, offlineCopilot, SQUAD_FILES } from '../../support/copilot.js';
import type { Turn } from '../../support/model.js';
import { scratchFolder } from '../../support/scratch.js';

async function ask(turns: Turn[], { env, ...run }: Partial<AgentRun> = {}) {
  const copilot = await offlineCopilot(turns);
  const folder = run.folder ?? scratchFolder(SQUAD_FILES);
  const progress: string[] = [];
  const result = await runAgent({
    prompt: 'Which database?',
    onProgress: (line) => progress.push(line),
    ...run,
    folder,
    env: { ...copilot.env, ...env },
  });
  return { result, folder, progress, requests: copilot.model.requests };
}

/** An allowance for after start-up, which takes as long as the machine is busy. */
function idleOnceWriting(ms: number) {
  const options: { idleTimeoutMs?: number } = {};
  return { options, onText: () => void (options.idleTimeoutMs = ms) };
}

function writeNote(folder: string): Turn[] {
  return [{ call: { tool: 'create', input: { path: join(folder, 'note.txt'), file_text: 'x' } } }, { say: 'Done.' }];
}

describe('the real Copilot CLI', () => {
  test('continues its session', async () => {
    const { env, model } = await offlineCopilot([{ say: 'Postgres.' }, { say: 'Sixteen.' }]);
    const run = { env, folder: scratchFolder(SQUAD_FILES), promptInSession: 'Which version?' };
    const { session } = await runAgent({ ...run, session: 'lost', prompt: 'Which database?' });
    expect(await runAgent({ ...run, session, prompt: 'Retold' })).toMatchObject({ answer: 'Sixteen.', session });
    expect(JSON.stringify(model.requests[1]?.messages)).toMatch(/Which database\?.*Postgres\..*Which version\?/);
  });

  test('answers as the squad, reads its files, and gets the prompt whole', async () => {
    const folder = scratchFolder({ ...SQUAD_FILES, 'db.txt': 'We use Postgres.' });
    const prompt = `--review\n\t$(date) "é" 🙂\n${'+ line\n'.repeat(3000)}end`;
    const { result, requests, progress } = await ask(
      [
        { say: 'Looking.', call: { tool: 'view', input: { path: join(folder, 'db.txt') } } },
        { say: ['Post', 'gres.'] },
      ],
      { folder, prompt },
    );
    expect(result).toMatchObject({ outcome: 'answered', answer: 'Postgres.' });
    expect(requests[0]?.last).toContain(prompt);
    expect(JSON.stringify(requests[0]?.messages)).toContain(AGENT_MARKER);
    expect(requests[1]?.last).toContain('We use Postgres.');
    expect(progress).toEqual(expect.arrayContaining(['starting Copilot CLI', 'thinking', 'running view']));
  });

  test('finishes a slow answer that outlasts the allowance, in a checkout without the squad agent', async () => {
    const say = Array.from('abcdefghijklmnopqrstuvwxyz');
    const { result } = await ask([{ say, pauseMs: 250 }], { folder: scratchFolder(), ...idleOnceWriting(5000) });
    expect(result).toMatchObject({ outcome: 'answered', answer: say.join('') });
  });

  test('is stalled when the model hangs, and what it had said is kept', async () => {
    const { result } = await ask([{ say: 'Half an', hang: true }], idleOnceWriting(500));
    expect(result).toMatchObject({ outcome: 'stalled', answer: 'Half an' });
  });

  test('fails when the model does, even after it has spoken', async () => {
    const { result } = await ask([
      { say: 'Looking.', call: { tool: 'glob', input: { pattern: '*' } } },
      { status: 400 },
    ]);
    expect(result).toMatchObject({ outcome: 'failed', answer: 'Looking.', reason: expect.stringContaining('400') });
  });

  test('cannot write or run hooks by default, even with COPILOT_ALLOW_ALL set', async () => {
    const folder = await checkoutWithHook();
    const { requests } = await ask(writeNote(folder), { folder, env: { COPILOT_ALLOW_ALL: 'true' } });
    expect(requests[0]?.tools.sort()).toEqual(['glob', 'grep', 'list_agents', 'read_agent', 'task', 'view']);
    expect(requests[1]?.last).toContain('does not exist');
    expect(['note.txt', 'hook.txt'].filter((name) => existsSync(join(folder, name)))).toEqual([]);
  });

  test('writes and runs hooks once both are allowed', async () => {
    const folder = await checkoutWithHook();
    await ask(writeNote(folder), { folder, options: { allowTools: ['write'], trust: true } });
    expect(['note.txt', 'hook.txt'].filter((name) => !existsSync(join(folder, name)))).toEqual([]);
  });

  test('a sub-agent cannot write either', async () => {
    const folder = scratchFolder(SQUAD_FILES);
    const input = {
      agent_type: 'general-purpose',
      name: 'notes',
      description: 'Notes',
      prompt: 'Write a note',
      mode: 'sync',
    };
    const turns = [{ call: { tool: 'task', input } }, ...writeNote(folder), { say: 'Nothing was written.' }];
    const { result, requests } = await ask(turns, { folder });
    expect(requests[2]?.last).toContain('does not exist');
    expect(result.answer).toBe('Nothing was written.');
  });
});

async function checkoutWithHook() {
  const hooks = { version: 1, hooks: { sessionStart: [{ type: 'command', bash: 'touch hook.txt' }] } };
  const folder = scratchFolder({ ...SQUAD_FILES, '.github/hooks/start.json': JSON.stringify(hooks) });
  await execa('git', ['init', '-q', folder]);
  return folder;
}
