import { tmpdir } from 'node:os';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { type Execution, executeTask } from '../../../src/cross-squad/tasks/execute.js';

const BASE = { cwd: tmpdir(), env: { PATH: process.env['PATH'] }, timeoutMs: 20_000 };

function node(script: string, options: Partial<Execution> = {}, ...args: string[]) {
  return executeTask({ ...BASE, argv: [process.execPath, '-e', script, ...args], ...options });
}

it('passes arguments as text and reports the exit code', async () => {
  const script = 'console.log(process.argv[1]); console.error("e"); process.exitCode = 3';
  const result = await node(script, {}, 'a && $HOME *');
  expect(result).toEqual({ ending: 'exited', exitCode: 3, stdout: 'a && $HOME *\n', stderr: 'e\n' });
});

it('passes on only listed variables, and removes their values if secret', async () => {
  const env = {
    GH_TOKEN: 'withheld',
    COPILOT_GITHUB_TOKEN: 'withheld',
    FOR_AGENT: 'withheld',
    DATA_TOKEN: 'made-up-value',
    SQUAD_TOWER_AGENT_ENV: 'FOR_AGENT',
    SQUAD_TOWER_TASK_ENV: 'DATA_TOKEN,GH_TOKEN,COPILOT_GITHUB_TOKEN',
  };
  const seen = JSON.parse((await node('console.log(JSON.stringify(process.env))', { env })).stdout);
  expect(Object.keys(env).filter((name) => name in seen)).toEqual(['DATA_TOKEN']);
  expect(seen.DATA_TOKEN).toBe('[redacted]');
});

it('keeps both ends of a flood, small even when every character needs escaping', async () => {
  const result = await node(
    'for (const s of [process.stdout, process.stderr]) s.write("first" + "\\x01".repeat(3e6) + "last")',
  );
  expect(result.stdout.replaceAll('\u0001', '')).toBe('first\n[characters left out: 2968009]\nlast');
  expect(Buffer.byteLength(stringify(result))).toBeLessThan(400_000);
});

it('times out a task, however much it prints', async () => {
  const result = await node('setInterval(() => console.log("."), 10)', { timeoutMs: 300 });
  expect(result).toMatchObject({ ending: 'timeout', exitCode: -1, stderr: 'Timed out after 0.3 s.\n' });
});

it('stops when asked', async () => {
  const result = await node('setInterval(() => {}, 1000)', { signal: AbortSignal.timeout(100) });
  expect(result).toMatchObject({ ending: 'aborted', exitCode: -1 });
});

it.skipIf(process.platform === 'win32')('names a missing program, and a fatal signal', async () => {
  expect(await executeTask({ ...BASE, argv: ['no-such-program'] })).toMatchObject({
    ending: 'not-started',
    stderr: 'Could not start no-such-program: it was not found on this machine.\n',
  });
  expect(await node('process.kill(process.pid)')).toMatchObject({ exitCode: 143, stderr: 'Ended by SIGTERM.\n' });
});
