import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sha256 } from '../../util/digest.js';
import type { Home } from '../../util/environment.js';
import { messageOf } from '../../util/errors.js';
import type { Clone } from './clone.js';
import type { Verdict } from './verdict.js';

const CLI = fileURLToPath(new URL('../../cli/main.js', import.meta.url));
const FRESH_MS = 30_000;

/**
 * Starts `squad-tower claims`, which fetches them for later edits, and does not wait for it. One file holds what the
 * last one printed on standard error and, as its date, when that was.
 */
export function refreshInBackground({ root, gitFolder, remotes }: Clone, home: Home): Partial<Verdict> {
  if (remotes.length === 0) return {};
  const log = join(home.cacheFolder, 'hook-refreshes', sha256(gitFolder));
  try {
    const last = statSync(log, { throwIfNoEntry: false });
    if (last && Math.abs(Date.now() - last.mtimeMs) < FRESH_MS) return {};
    const failure = last && /^squad-tower: (.+)/m.exec(readFileSync(log, 'utf8'))?.[1];
    mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
    const errors = openSync(log, 'w');
    // An agent waits until a hook's output is closed, so the child gets none of ours.
    spawn(process.execPath, [CLI, '-C', root, 'claims'], {
      env: home.env,
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'ignore', errors],
    })
      .on('error', () => {})
      .unref();
    closeSync(errors);
    return failure ? staleClaims(failure) : {};
  } catch (error) {
    return staleClaims(error);
  }
}

export function staleClaims(cause: unknown): Partial<Verdict> {
  return { problems: [`Claims could not be fetched, so those seen last were used: ${messageOf(cause)}`] };
}
