import { assertSize, decodeText, type Files } from '../../util/files.js';
import { withScratchFolder } from '../../util/scratch.js';
import { FETCH_ONLY } from './fetch.js';
import { Git } from './git.js';
import { type Remote, remoteEnvironment, runRemote, withoutCredentials } from './remote.js';

export interface Tree extends Files {
  /** Every file under a folder, at any depth, by its path from the root. Links are left out. */
  list(folder: string): Promise<string[]>;
  /** Gets these files in one transfer, where reading them would make one each. */
  preload(paths: readonly string[]): Promise<void>;
}

const FETCH = [
  ...['core.hooksPath=/dev/null', 'fetch.negotiationAlgorithm=noop'].flatMap((setting) => ['-c', setting]),
  ...FETCH_ONLY,
  '--no-auto-gc',
  // A server without filters ignores this, and sends the files of the one commit.
  '--filter=blob:none',
  '--stdin',
];

/**
 * Lends the trees that `refs` name on a remote, with no history and with files fetched only as they are wanted.
 * A ref is `HEAD`, a branch, a tag or a full commit id. One that the remote lacks gives `undefined`.
 */
export function withSparseTrees<T>(
  remote: Remote,
  refs: readonly string[],
  use: (trees: (Tree | undefined)[]) => Promise<T>,
): Promise<T> {
  return withScratchFolder(async (folder) => {
    const git = new Git(folder, { ...remoteEnvironment(remote), GIT_DIR: folder });
    const address = withoutCredentials(remote.url);
    const listing = await runRemote(git, address, ['ls-remote', '--', address, ...refs.flatMap(namesOf)]);
    const tips = refs.map((ref) => tipOf(ref, listing));
    const wanted = tips.filter((tip) => tip !== undefined);
    if (wanted.length === 0) return use(refs.map(() => undefined));

    const format = wanted.some(({ id }) => id.length === 64) ? 'sha256' : 'sha1';
    await git.isolated().run(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`]);
    await git.run(['config', '--', 'remote.origin.url', address]);
    async function fetch(lines: readonly string[], ...options: string[]): Promise<void> {
      await runRemote(git, address, [...FETCH, ...options, 'origin'], { input: `${lines.join('\n')}\n` });
    }
    await fetch(
      tips.flatMap((tip, index) => (tip ? [`+${tip.name}:refs/read/${index}`] : [])),
      '--depth=1',
    );
    return use(await Promise.all(tips.map(async (tip, index) => tip && commitTree(git, `refs/read/${index}`, fetch))));
  });
}

function namesOf(ref: string): string[] {
  // `git init --bare` may leave HEAD on a branch that nobody ever pushed.
  return ref === 'HEAD'
    ? [ref, 'refs/heads/main', 'refs/heads/master']
    : [`refs/heads/${ref}`, `refs/tags/${ref}`, ref];
}

function tipOf(ref: string, listing: string): { name: string; id: string } | undefined {
  if (/^(?:[\da-f]{40}|[\da-f]{64})$/.test(ref)) return { name: ref, id: ref };
  const tips = listing.split('\n').map((line) => {
    const [id = '', name = ''] = line.split('\t');
    return { name, id };
  });
  return namesOf(ref)
    .map((name) => tips.find((tip) => tip.name === name))
    .find(Boolean);
}

/** A commit's files. `fetchBlobs` gets those that a partial clone lacks. */
export async function commitTree(
  git: Git,
  commit: string,
  fetchBlobs?: (ids: readonly string[]) => Promise<void>,
): Promise<Tree> {
  const blobs = new Map<string, string>();
  for (const entry of await git.fields(['ls-tree', '-r', '-z', '--full-tree', commit])) {
    const [, id, path] = /^100\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (id && path) blobs.set(path, id);
  }
  const objects = fetchBlobs ? await git.lines(['rev-list', '--objects', '--missing=print', commit]) : [];
  const missing = new Set(objects.filter((line) => line.startsWith('?')).map((line) => line.slice(1)));

  async function preload(paths: readonly string[]): Promise<void> {
    const ids = paths.map((path) => blobs.get(path) ?? '').filter((id) => missing.has(id));
    if (ids.length > 0) await fetchBlobs?.(ids);
    for (const id of ids) missing.delete(id);
  }

  return {
    preload,
    list: async (folder) => [...blobs.keys()].filter((path) => path.startsWith(folder.replace(/([^/])$/, '$1/'))),
    async read(path, maxBytes) {
      const id = blobs.get(path);
      if (id === undefined) return undefined;
      await preload([path]);
      assertSize(path, Number(await git.text(['cat-file', '-s', id])), maxBytes);
      return decodeText(path, (await git.run(['cat-file', 'blob', id])).stdout);
    },
  };
}
