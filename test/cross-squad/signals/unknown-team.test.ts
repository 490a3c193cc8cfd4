import { expect, test } from 'vitest';
import { readTeamDirectory, sendSignal } from '../../../src/cross-squad/signals/index.js';
import { scratchFolder } from '../../support/scratch.js';

test('a signal to a folder that is no team warns each time, and one to no folder is refused', async () => {
  const directory = await readTeamDirectory(
    scratchFolder({ '.worktrees/hotfix/a.txt': '', '.worktrees/web/.squad/team.md': '' }),
  );
  const send = async (to: string) => (await sendSignal(directory, { to, type: 'alert', subject: 'Down' })).warnings;
  const warned = [expect.stringContaining('hotfix is only a folder')];
  expect([await send('hotfix'), await send('hotfix'), await send('web')]).toEqual([warned, warned, []]);
  await expect(send('nobody')).rejects.toThrow('no team is named "nobody"');
});
