import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { addSignal } from '../../../src/cross-squad/signals/folder.js';
import { scratchFolder } from '../../support/scratch.js';

vi.mock('node:fs/promises', async (original) => ({
  ...(await original<object>()),
  link: () => Promise.reject(Object.assign(new Error('operation not permitted'), { code: 'EPERM' })),
}));

test('a drive without hard links is named as the cause, and nothing is left on it', async () => {
  const folder = scratchFolder();
  await expect(addSignal(folder, 'note', '{}')).rejects.toThrow('signals need hard links');
  expect(readdirSync(folder)).toEqual([]);
});
