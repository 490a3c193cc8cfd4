import { expect, test } from 'vitest';
import { parseYaml } from '../../../src/platform/data-files/data-file.js';
import { configSchema } from '../../../src/platform/config/schema.js';

test.each(['\n', '\r\n', '\r'])('YAML whose lines end in %j is read, after a comment too', async (end) => {
  const text = ['# Ours', 'lanes:', '  mode: advisory', ''].join(end);
  expect((await parseYaml('x.yml', text, configSchema)).value?.lanes.mode).toBe('advisory');
});
