import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { type Mirror, withMirror } from '../../../src/platform/git/mirror.js';
import { listFiles } from '../../../src/platform/git/objects.js';
import { withoutCredentials } from '../../../src/platform/git/remote.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

function setUp() {
  const origin = TestRepository.create(scratchFolder(), { 'a.txt': 'a\n' });
  const cache = scratchFolder();
  const open = <T>(use: (mirror: Mirror) => Promise<T>) => withMirror({ url: origin.folder }, cache, use);
  return { origin, cache, open };
}

const names = async (mirror: Mirror) => (await mirror.branches()).map((branch) => branch.name);
const folderOf = async (mirror: Mirror) => mirror.git.folder;

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Git's plain-file protocol, behind a password. */
function serveRepository(origin: TestRepository, credentials: string) {
  origin.git('update-server-info');
  return serve((request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(credentials)}`) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    try {
      response.end(readFileSync(join(origin.folder, '.git', request.url?.split('?')[0] ?? '')));
    } catch {
      response.writeHead(404).end();
    }
  });
}

function everythingIn(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => entry.parentPath + readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');
}

describe('withMirror', () => {
  it('follows branches and refs/tower as they come and go', async () => {
    const { origin, open } = setUp();
    const towerRefs = (mirror: Mirror) => mirror.git.lines(['for-each-ref', '--format=%(refname)', 'refs/tower']);
    origin.branch('topic', { b: 'b' });
    origin.git('update-ref', 'refs/tower/one', 'topic');
    expect(await open(towerRefs)).toEqual(['refs/tower/one']);
    origin.git('branch', '-m', 'topic', 'topic/deeper');
    origin.git('update-ref', '-d', 'refs/tower/one');
    expect(await open(names)).toEqual(['main', 'topic/deeper']);
    expect(await open(towerRefs)).toEqual([]);
  });

  it('fetches other refs on request', async () => {
    const { origin, open } = setUp();
    const sha = origin.branch('fork', { b: 'b' });
    origin.git('update-ref', 'refs/pull/1/head', sha);
    origin.git('branch', '-D', 'fork');
    const files = await open(async (mirror) => {
      await mirror.fetch(['+refs/pull/1/head:refs/pull/1/head']);
      return listFiles(mirror.git, sha);
    });
    expect(files).toEqual(['a.txt', 'b']);
  });

  it.each<[string, (folder: string) => void]>([
    ['a lost HEAD', (folder) => rmSync(join(folder, 'HEAD'))],
    ['lost objects', (folder) => rmSync(join(folder, 'objects', 'pack'), { recursive: true })],
    ["a killed git's lock file", (folder) => writeFileSync(join(folder, 'refs', 'heads', 'topic.lock'), '')],
    [
      "a killed process's lock",
      (folder) => {
        mkdirSync(`${folder}.lock`);
        const justBefore = new Date(Date.now() - 7700);
        utimesSync(`${folder}.lock`, justBefore, justBefore);
      },
    ],
  ])('recovers from %s', async (_, damage) => {
    const { origin, open } = setUp();
    damage(await open(folderOf));
    origin.branch('topic', { b: 'b' });
    expect(await open((mirror) => listFiles(mirror.git, 'topic'))).toEqual(['a.txt', 'b']);
  });

  it('rebuilds when damage shows only in use', async () => {
    const { origin, open } = setUp();
    const folder = await open(folderOf);
    origin.commit({ b: 'bee' });
    await open(names);
    const blob = origin.git('rev-parse', 'main:b');
    rmSync(join(folder, 'objects', blob.slice(0, 2), blob.slice(2)));
    expect(await open((mirror) => mirror.git.text(['show', 'main:b']))).toBe('bee');
  });

  it('lets one user in at a time', async () => {
    const { open } = setUp();
    const steps: string[] = [];
    const visit = async () => {
      steps.push('in');
      await sleep(150);
      steps.push('out');
    };
    await Promise.all([open(visit), open(visit)]);
    expect(steps).toEqual(['in', 'out', 'in', 'out']);
  });

  it('uses a token without storing it, and keeps the mirror when it is refused', async () => {
    const { origin, cache } = setUp();
    const url = `http://${await serveRepository(origin, 'x-access-token:s3cret')}/`;
    const folder = await withMirror({ url, token: 's3cret' }, cache, folderOf);
    await expect(withMirror({ url, token: 'wrong' }, cache, names)).rejects.toThrow(`no access to ${url}`);
    expect(readdirSync(folder)).toContain('HEAD');
    expect(everythingIn(cache)).not.toContain('s3cret');
    expect(everythingIn(cache)).not.toContain(btoa('x-access-token:s3cret'));
  });

  it("uses a URL's password without storing or repeating it", async () => {
    const { origin, cache } = setUp();
    const host = await serveRepository(origin, 'maintainer:s3cret');
    for (const _ of ['clone', 'fetch']) {
      expect(await withMirror({ url: `http://maintainer:s3cret@${host}/` }, cache, names)).toEqual(['main']);
    }
    expect(everythingIn(cache)).not.toContain('s3cret');
    await expect(withMirror({ url: `http://maintainer:wrong@${host}/` }, cache, names)).rejects.toThrow(
      `no access to http://${host}/:`,
    );
  });

  it('does not follow a redirect with a token', async () => {
    const requests: unknown[] = [];
    const elsewhere = await serve((request, response) => {
      requests.push(request.url);
      response.writeHead(404).end();
    });
    const host = await serve((request, response) => {
      response.writeHead(302, { location: `http://${elsewhere}${request.url}` }).end();
    });
    await expect(withMirror({ url: `http://${host}/`, token: 's3cret' }, scratchFolder(), names)).rejects.toThrow(
      '302',
    );
    expect(requests).toEqual([]);
  });
});

it.each([
  ['https://token@example.com/a.git', 'https://example.com/a.git'],
  ['https://me:p@ss@example.com/a@b.git', 'https://example.com/a@b.git'],
  ['ssh://git:password@example.com/a.git', 'ssh://git@example.com/a.git'],
  ['git@example.com:a/b.git', 'git@example.com:a/b.git'],
])('shows %s as %s', (url, shown) => {
  expect(withoutCredentials(url)).toBe(shown);
});
