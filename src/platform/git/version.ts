import { tmpdir } from 'node:os';
import { UsageError } from '../../util/errors.js';
import { Git } from './git.js';

/** 2.39 brought `merge-tree --stdin`, on which the forecast rests. */
export async function requireModernGit(): Promise<void> {
  const answer = await new Git(tmpdir()).text(['version']);
  const [found = answer, major = '0', minor = '0'] = /(\d+)\.(\d+)\S*/.exec(answer) ?? [];
  if (Number(major) > 2 || (Number(major) === 2 && Number(minor) >= 39)) return;
  throw new UsageError(`git ${found} is too old: install git 2.39 or newer`);
}
