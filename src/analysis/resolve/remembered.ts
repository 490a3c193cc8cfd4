import { join } from 'node:path';
import { DiskCache } from '../../util/disk-cache.js';
import { version } from '../../util/version.js';

/** Answers that follow from their keys alone. `compute` is asked for those that no earlier run has left. */
export async function remembered<Value>(
  cacheFolder: string | undefined,
  group: string,
  keys: readonly string[],
  compute: (missing: readonly string[]) => Promise<Iterable<[string, Value]>>,
): Promise<Map<string, Value>> {
  if (keys.length === 0) return new Map();
  if (cacheFolder === undefined) return new Map(await compute(keys));
  const cache = new DiskCache<Value>({ folder: join(cacheFolder, 'resolutions'), version: 1, maxGroups: 2000 });
  return cache.remember(`${version} ${group}`, keys, compute);
}
