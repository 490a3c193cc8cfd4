import { pathToFileURL } from 'node:url';
import { commitFiles, listFiles } from '../../platform/git/objects.js';
import { isUrl, listRefs, type Store } from '../../platform/git/remote.js';
import { fetchCommits } from '../../platform/git/side-refs.js';
import type { Home } from '../../util/environment.js';
import { describeProblem } from '../../util/problem.js';
import { withSquadFiles } from '../squads/open-squad.js';
import type { Squad } from '../types.js';
import { isYamlIn, type Parsed, REQUEST_REFS, REQUESTS_FOLDER, type RequestFile, readRequestFile } from './format.js';

export interface Outgoing {
  /** Pending ones, to whichever squad. */
  requests: RequestFile[];
  faults: string[];
}

/** A worker polls, and what a commit holds never changes. Only what the last look at a sender found is kept. */
const lastLook = new Map<string, Map<string, Outgoing>>();

/** What a squad has sent, on refs and on its default branch. Refs with a key in `answered` are not fetched. */
export async function outgoingOf(
  sender: Squad,
  store: Store,
  home: Home,
  answered: ReadonlySet<string>,
): Promise<Outgoing> {
  const refs = [...(await listRefs(store, [`${REQUEST_REFS}*`, 'HEAD']))].filter(
    ([ref]) => !answered.has(ref.slice(REQUEST_REFS.length)),
  );
  const known = lastLook.get(store.address);
  const unread = refs.filter(([ref, sha]) => ref !== 'HEAD' && !known?.has(`${ref} ${sha}`));
  await fetchCommits(
    store,
    unread.map(([, sha]) => sha),
  );
  const found = new Map<string, Outgoing>();
  for (const [ref, sha] of refs) {
    const version = `${ref} ${sha}`;
    found.set(
      version,
      known?.get(version) ?? (await (ref === 'HEAD' ? committed(sender, store, home) : onRef(store, ref, sha))),
    );
  }
  lastLook.set(store.address, found);
  const all = [...found.values()];
  return { requests: all.flatMap(({ requests }) => requests), faults: all.flatMap(({ faults }) => faults) };
}

async function onRef({ git }: Store, ref: string, sha: string): Promise<Outgoing> {
  const paths = await listFiles(git, sha).catch(() => []);
  const path = paths.find((candidate) => isYamlIn(REQUESTS_FOLDER, candidate));
  if (!path) return { requests: [], faults: [`${ref}: it holds no YAML file in ${REQUESTS_FOLDER}`] };
  return sorted([await readRequestFile(commitFiles(git, sha), path)]);
}

function committed(sender: Squad, { address }: Store, home: Home): Promise<Outgoing> {
  const url = isUrl(address) ? address : pathToFileURL(address).href;
  const repository = url === sender.url ? sender.repository : undefined;
  return withSquadFiles({ name: sender.name, url, repository, capabilities: [], sources: [] }, home, async (files) => {
    const parsed: Parsed<RequestFile>[] = [];
    const paths = await files.list(REQUESTS_FOLDER);
    await files.preload(paths.filter((path) => isYamlIn(REQUESTS_FOLDER, path)));
    for (const path of paths) {
      if (isYamlIn(REQUESTS_FOLDER, path)) parsed.push(await readRequestFile(files, path));
      else if (!/\/(\.[^/]*|readme[^/]*)$/i.test(path)) {
        parsed.push({
          value: undefined,
          problems: [{ severity: 'error', file: path, message: 'a request must be a .yaml file' }],
        });
      }
    }
    return sorted(parsed);
  });
}

function sorted(parsed: readonly Parsed<RequestFile>[]): Outgoing {
  return {
    requests: parsed.flatMap(({ value }) => (value?.status === 'pending' ? [value] : [])),
    faults: parsed.flatMap(({ problems }) => problems.map(describeProblem)),
  };
}
