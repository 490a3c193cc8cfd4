import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { gitEnvironment } from './support/repository.js';
import { scratchFolder } from './support/scratch.js';

test('the demo finds each planted problem and shows what the App would post, with no token', async () => {
  const home = scratchFolder();
  const { stdout } = await execaNode(fileURLToPath(new URL('../scripts/demo/main.mjs', import.meta.url)), {
    extendEnv: false,
    env: { ...gitEnvironment, HOME: home, TMPDIR: home, TEMP: home, NO_COLOR: '1' },
  });
  expect(stdout).toMatch(/Resolve 1 conflict.*\n.*packages\/shared\/types\.ts/);
  expect(stdout).toMatch(/#3 \(web\).*services\/api\/routes\.ts \(owned by api\)/);
  expect(stdout).toMatch(/Agree on .*\n(.+\n)*.*packages\/shared\/flags\.ts/);
  expect(stdout).toMatch(/#6 \(cloud\).*infra\/cluster\.yml/);
  expect(stdout).toMatch(/\*\*#4 .* and #7 .* break together\*\*:\s+- `apps\/web\/badge.ts:3` .*Expected 2 arguments/);
  expect(stdout).toContain('The check on #3: failure');
  for (const sign of ['conflicts with #2', '/tower team web', 'status:blocked', 'resume api/', 'Would delete (1)']) {
    expect(stdout).toContain(sign);
  }
  expect(stdout).toMatch(/Landed: #2, #5, #7\n[^]*waits to land[^]*Landed: #1, #2, #3, #4, #5, #6, #7\n/);
  expect(stdout).toContain('is free to start [team:web]');

  const page = new URL(/file:\S+/.exec(stdout)?.[0] ?? '');
  expect(readFileSync(page, 'utf8')).toContain('Conflict matrix');
});
