import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { runAgent } from '../../../src/cross-squad/agents/run.js';
import { cliPath, tower } from '../../support/cli.js';
import { offlineCopilot } from '../../support/copilot.js';
import { lines, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { SHOP_FILES } from '../../support/shop.js';

test('after init --agents, the real Copilot CLI learns from `who` that another team is in the file', async () => {
  const repository = TestRepository.create(scratchFolder(), SHOP_FILES);
  repository.branch('api-team/prices', { 'shared/types.ts': lines(30, { 7: 'price' }) });
  await tower(['init', '--agents'], { cwd: repository.folder });
  const bin = scratchFolder({ 'squad-tower': `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n` });
  chmodSync(join(bin, 'squad-tower'), 0o755);
  const { env, model } = await offlineCopilot([
    { call: { tool: 'squad-tower-who', input: { paths: ['shared/types.ts'] } } },
    { say: 'I will wait.' },
  ]);
  const result = await runAgent({
    folder: repository.folder,
    prompt: 'Add a field to shared/types.ts',
    env: { ...env, PATH: `${bin}${delimiter}${env.PATH}` },
    options: { trust: true, allowTools: ['squad-tower'] },
  });
  expect(result.outcome).toBe('answered');
  expect(model.requests.at(-1)?.last).toContain('api-team/prices');
});
