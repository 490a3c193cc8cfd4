import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { GitError } from '../../src/platform/git/git.js';
import { withMirror } from '../../src/platform/git/mirror.js';
import { requireModernGit } from '../../src/platform/git/version.js';
import { takeLock } from '../../src/util/lock.js';
import { withScratchFolder } from '../../src/util/scratch.js';
import { writingIn } from '../../src/util/unwritable.js';
import { scratchFolder } from '../support/scratch.js';

const locking = { staleMs: 2000, patienceMs: 0, busy: 'busy' };
const built = (name: string) => JSON.stringify(new URL(`../../dist/util/${name}.js`, import.meta.url));

/** A process that holds a lock and a scratch folder, and is too busy to renew anything. */
async function startHolder(folder: string) {
  const script = `
    await (await import(${built('lock')})).takeLock(process.argv[1], ${JSON.stringify(locking)});
    await (await import(${built('scratch')})).makeScratchFolder();
    (await import('node:fs')).writeSync(1, 'ready');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`;
  const env = { TMPDIR: folder, TEMP: folder };
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, join(folder, `it${started++}`)], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return { path: child.spawnargs.at(-1) ?? '', kill: () => child.kill('SIGKILL') && once(child, 'exit') };
}
let started = 0;

test('a running process keeps its lock and scratch folder, and a killed one loses both', async () => {
  const folder = scratchFolder();
  const [running, killed] = await Promise.all([startHolder(folder), startHolder(folder)]);
  await killed.kill();
  const then = new Date(Date.now() - 60_000);
  for (const { path } of [running, killed]) utimesSync(`${path}.lock`, then, then);
  await expect(takeLock(running.path, locking)).rejects.toThrow('busy');
  const waiters = await Promise.allSettled([1, 2, 3, 4].map(() => takeLock(killed.path, locking)));
  const winners = waiters.filter((waiter) => waiter.status === 'fulfilled');
  expect(winners).toHaveLength(1);
  await winners[0]?.value();
  expect(existsSync(`${killed.path}.lock`)).toBe(false);

  // Setup saves credentials under such a name when it has nowhere else.
  const credentials = join(folder, 'squad-tower-abc123');
  mkdirSync(credentials);
  utimesSync(credentials, 0, 0);
  const scratch = () => readdirSync(folder).filter((name) => name.includes('scratch'));
  expect(scratch()).toHaveLength(2);
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, folder);
  await withScratchFolder(async () => {}).finally(() => vi.unstubAllEnvs());
  expect(scratch()).toHaveLength(1);
  expect(existsSync(credentials)).toBe(true);
});

test('a cache folder that cannot be made is named, with the remedy', async () => {
  const cache = join(scratchFolder({ file: '' }), 'file', 'cache');
  await expect(withMirror({ url: 'unused' }, cache, async () => {})).rejects.toThrow(
    `cannot write to the cache folder ${cache}, because a file is in the way: set SQUAD_TOWER_CACHE to a writable folder`,
  );
});

test.each([
  ['missing', 'it does not exist'],
  ['file', 'a file is in the way'],
])('a temporary folder that is "%s" is named, and git still starts', async (name, cause) => {
  const folder = join(scratchFolder({ file: '' }), name);
  for (const variable of ['TMPDIR', 'TEMP']) vi.stubEnv(variable, folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await requireModernGit()).toMatch(/^git version/);
  await expect(withScratchFolder(async () => {})).rejects.toThrow(
    `temporary folder ${folder}, because ${cause}: set T`,
  );
});

test.skipIf(!existsSync('/dev/full'))('a full disk is named', async () => {
  const write = () => writeFile('/dev/full', 'x');
  await expect(writingIn('cache', 'SQUAD_TOWER_CACHE', write)).rejects.toThrow('because the disk is full');
});

test.each([
  ['fatal: write error: No space left on device', 'cache/a.git', 'the disk is full'],
  ["error: cannot lock ref 'a': Unable to create 'a.lock': Permission denied", 'cache/a.git', 'permission is denied'],
  ['remote: fatal: write error: No space left on device', 'cache/a.git', 'git fetch failed'],
  ['fatal: write error: No space left on device', 'clone', 'git fetch failed'],
])('git saying "%s" in %s gives "%s"', async (stderr, folder, message) => {
  const fail = () => Promise.reject(new GitError(['fetch'], stderr, folder));
  await expect(writingIn('cache', 'SQUAD_TOWER_CACHE', fail)).rejects.toThrow(message);
});
