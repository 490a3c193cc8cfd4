import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { Git } from '../../platform/git/git.js';
import { type LocalRepository, readLocal } from '../../platform/git/local.js';
import { cachedAt } from '../../platform/git/mirror.js';
import { isUrl, type Store, withoutCredentials } from '../../platform/git/remote.js';
import { bareAt, createBare } from '../../platform/git/scratch-repository.js';
import { storeOf } from '../../platform/git/side-refs.js';
import type { Home } from '../../util/environment.js';
import { TowerError } from '../../util/errors.js';
import { withLock } from '../../util/lock.js';
import { writingIn } from '../../util/unwritable.js';
import { remoteAt } from '../squads/address.js';
import type { Squad } from '../types.js';

/** Where this repository's requests, responses and claims go, with the clone's own settings and credentials. */
export async function ownStore(home: Home): Promise<Store> {
  return storeOfClone(await readLocal(home.cwd));
}

async function storeOfClone({ workingTree, gitFolder }: LocalRepository): Promise<Store> {
  const store = await storeOf(new Git(workingTree ?? gitFolder));
  return { ...store, address: isUrl(store.address) ? store.address : resolve(store.git.folder, store.address) };
}

/** Where another squad's are read, through the cache, so that its checkout is left alone. */
export async function storeOfSquad(squad: Squad, home: Home): Promise<Store> {
  const url = await addressOf(squad);
  const address = withoutCredentials(url);
  const folder = cachedAt(home.cacheFolder, 'mailboxes-v1', url);
  const isMade = (): boolean => existsSync(join(folder, 'objects'));
  if (!isMade()) {
    await writingIn(home.cacheFolder, 'SQUAD_TOWER_CACHE', async () => {
      await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
      await withLock(folder, async () => isMade() || createBare(folder, {}));
    });
  }
  return { git: bareAt(folder, remoteAt(url, home.env)), remote: address, address };
}

async function addressOf({ name, path, url }: Squad): Promise<string> {
  if (path && existsSync(path)) {
    const local = await readLocal(path);
    // A bare repository is the meeting place, even if it remembers where it was cloned from.
    return local.bare ? local.gitFolder : (await storeOfClone(local)).address;
  }
  if (url) return url;
  throw new TowerError(
    `${name} has neither a checkout here nor a git address: give it one with \`squad-tower squads add\``,
  );
}
