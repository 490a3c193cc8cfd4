import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { UsageError } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';
import { withLock } from '../../util/lock.js';
import { describeProblem, type Problem, warning } from '../../util/problem.js';
import { parseJson, readDataFile } from '../../platform/data-files/data-file.js';
import { isUrl } from '../../platform/git/remote.js';
import { SQUAD_FOLDERS } from '../../platform/squad/squad-folder.js';
import { listOf, sameName } from '../../util/text/words.js';
import { isFolder, listedAddress, safeUrl, typedAddress } from './address.js';
import { describeSquad } from './checkout.js';
import { registryFile } from './discover.js';
import { samePlace } from './merge-squads.js';
import { homeRoot, knownSquads, squadNamed, withCloneUrl } from './resolve.js';
import { remoteManifest } from './remote-manifest.js';
import type { Home } from '../../util/environment.js';

export interface RegistryChange {
  name: string;
  /** The entry's `path`: a folder, a git URL or an agent card's address. */
  location: string | null;
  file: string;
  changed: boolean;
  problems: Problem[];
}

/** A name is typed on command lines, and must not look like a path or a URL. */
const NAME = /^[\w.-]+$/;

const namedEntry = z.object({ name: z.string(), path: z.string().optional().catch(undefined) });

function entriesNamed(name: string, entries: readonly unknown[]): { index: number; name: string; path?: string }[] {
  const found = entries.flatMap((entry, index) => {
    const { data } = namedEntry.safeParse(entry);
    return data && sameName(data.name.trim(), name) ? [{ index, ...data }] : [];
  });
  const exact = found.filter((entry) => entry.name === name);
  return exact.length > 0 ? exact : found;
}

/** Entries pass through as they were read, so keys and entries that we do not know survive a change. */
async function readRegistry(root: string): Promise<unknown[]> {
  const found = await readDataFile(folderFiles(root), registryFile(root), parseJson, z.array(z.unknown()));
  const [problem] = found?.problems ?? [];
  if (problem) throw new UsageError(`${describeProblem(problem)}. Nothing was changed: fix or delete the file first`);
  return found?.value ?? [];
}

/** `change` returns `undefined` to leave the file as it is. */
async function changeRegistry(root: string, change: (entries: unknown[]) => unknown[] | undefined): Promise<boolean> {
  const file = join(root, registryFile(root));
  await mkdir(dirname(file), { recursive: true });
  return withLock(file, async () => {
    const entries = change(await readRegistry(root));
    if (entries) await writeFileAtomic(file, `${JSON.stringify(entries, null, 2)}\n`);
    return entries !== undefined;
  });
}

function assertName(name: string): void {
  if (NAME.test(name) && !/^(-|\.+$)/.test(name)) return;
  throw new UsageError(
    `"${safeUrl(name)}" cannot be a squad's name: run \`squad-tower squads add NAME LOCATION\` with a NAME of letters, digits, ".", "_" and "-"`,
  );
}

/** A remote's URL goes in `path`: Squad expects that key in every entry, and passes over one that is no folder. */
export async function addSquad(location: string, home: Home, chosenName?: string): Promise<RegistryChange> {
  if (chosenName !== undefined) assertName(chosenName);
  const root = homeRoot(home);
  const text = location.trim();
  const address = text ? typedAddress(text, home.cwd, home.env) : undefined;
  if (!address) throw new UsageError(`there is no folder "${text}": give a squad's folder, OWNER/NAME or a git URL`);
  const local = await describeSquad(address, home.env);
  const { path } = address;
  if (path !== undefined && !SQUAD_FOLDERS.some((folder) => isFolder(join(path, folder)))) {
    throw new UsageError(
      `${path} has no .squad folder: name the root of a squad's repository, or run \`squad init\` there`,
    );
  }
  const remote =
    chosenName === undefined ? await remoteManifest(await withCloneUrl(local.squad, home), home) : undefined;
  const card = address.a2a ? await (await import('./a2a-client.js')).readCard(address.a2a, home.env) : undefined;
  const name = chosenName ?? (card?.name ?? remote?.manifest?.name ?? local.squad.name).trim().replace(/\s+/g, '-');
  assertName(name);

  const stored = path ?? address.a2a ?? address.url ?? text;
  const changed = await changeRegistry(root, (entries) => {
    const [taken] = entriesNamed(name, entries);
    if (!taken) return [...entries, { name, path: stored }];
    if (taken.path && samePlace(listedAddress(taken.path, root, home.env), address)) return undefined;
    throw new UsageError(
      `"${taken.name}" is already registered${taken.path ? ` at ${safeUrl(taken.path)}` : ''}: choose another name, or run \`squad-tower squads remove\` on it first`,
    );
  });
  const problems = [...local.problems, ...(remote?.problems ?? [])];
  if (remote?.failure) problems.push(warning(name, `its manifest could not be read: ${remote.failure}`));
  if (card && safeUrl(text) !== text) {
    problems.push(warning(stored, "the URL's credentials were not stored: put a token in SQUAD_TOWER_A2A_TOKENS"));
  } else if (!card && isUrl(text) && stored !== text) {
    problems.push(warning(stored, "the URL's credentials were not stored: give them to git's credential helper"));
  }
  return { name, location: stored, file: registryFile(root), changed, problems };
}

/** By the entry's name, or by another name of the same squad. Only the registry is ever changed. */
export async function removeSquad(given: string, home: Home): Promise<RegistryChange> {
  const root = homeRoot(home);
  const file = registryFile(root);
  const before = await readRegistry(root);
  const { squads } = await knownSquads(home);
  const known = entriesNamed(given, before).length > 0 ? undefined : squadNamed(given, squads);
  const [entry] = entriesNamed(known?.name ?? given, before);
  if (!entry) {
    if (known)
      throw new UsageError(
        `"${known.name}" is listed in ${listOf(known.sources)}, not in the registry: remove it there`,
      );
    const names = before.flatMap((each) => namedEntry.safeParse(each).data?.name ?? []);
    const others = names.length > 0 ? `it has ${listOf(names, 20)}` : 'it is empty';
    throw new UsageError(`the registry has no squad named "${safeUrl(given)}": ${others}`);
  }
  const changed = await changeRegistry(root, (entries) => {
    const gone = new Set(entriesNamed(entry.name.trim(), entries).map(({ index }) => index));
    return gone.size > 0 ? entries.filter((_, index) => !gone.has(index)) : undefined;
  });
  const elsewhere = squads.find(({ name }) => name === entry.name)?.sources.filter((source) => source !== file) ?? [];
  const problems = elsewhere.map((source) => warning(source, 'this file still lists the squad'));
  return { name: entry.name, location: entry.path === undefined ? null : safeUrl(entry.path), file, changed, problems };
}
