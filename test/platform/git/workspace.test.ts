import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { withGitRepository } from '../../../src/platform/git/open-repository.js';
import { git, TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

function upstream() {
  const origin = TestRepository.create(scratchFolder(), { 'src/a.txt': 'a\n' });
  origin.commit({ 'src/a.txt': 'aa\n' });
  return { origin, topic: origin.branch('topic', { b: 'b' }) };
}

function cloneOf(origin: TestRepository, ...flags: string[]) {
  const folder = scratchFolder();
  git(folder, 'clone', '-q', ...flags, pathToFileURL(origin.folder).href, '.');
  return new TestRepository(folder);
}

async function open(target: string, base?: string) {
  const notes: string[] = [];
  const options = { cwd: scratchFolder(), cacheFolder: scratchFolder(), base, onNote: (n: string) => notes.push(n) };
  return withGitRepository(target, options, async (workspace) => {
    const branches = Object.fromEntries(workspace.branches.map(({ name, sha }) => [name, sha]));
    await workspace.git.run(['log', '--patch', workspace.baseSha, ...Object.values(branches)]);
    return { base: workspace.base, baseSha: workspace.baseSha, branches, notes: notes.join('\n') };
  });
}

function contentsOf(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), 'latin1')]);
}

describe('targets', () => {
  it('reads the same from every kind', async () => {
    const { origin, topic } = upstream();
    origin.git('branch', 'gh-readonly-queue/main/pr-1', 'topic');
    const clone = cloneOf(origin);
    const linked = join(scratchFolder(), 'linked');
    clone.git('worktree', 'add', '-q', linked, 'topic');
    const bundle = join(scratchFolder(), 'all.bundle');
    clone.git('bundle', 'create', bundle, '--all');
    const bare = cloneOf(origin, '--bare').folder;
    origin.git('checkout', '-q', 'topic');
    const urls = [bare, origin.folder].map((folder) => pathToFileURL(folder).href);
    for (const target of [
      origin.folder,
      join(clone.folder, 'src'),
      join(clone.folder, '.git'),
      linked,
      bundle,
      bare,
      ...urls,
    ]) {
      const { base, branches } = await open(target);
      expect({ target, base, branches }).toEqual({ target, base: 'main', branches: { topic } });
    }
  });

  it('reads SHA-256 repositories', async () => {
    const origin = new TestRepository(scratchFolder());
    origin.git('init', '-q', '-b', 'main', '--object-format=sha256');
    origin.commit({ a: 'a' });
    const topic = origin.branch('topic', { b: 'b' });
    for (const target of [origin.folder, pathToFileURL(origin.folder).href]) {
      expect((await open(target)).branches).toEqual({ topic });
    }
  });

  it.each([
    ['shallow', '--depth=1'],
    ['partial', '--filter=blob:none'],
  ])('completes a %s clone without writing to it, or says what to run', async (kind, flag) => {
    const { origin, topic } = upstream();
    origin.git('config', 'uploadpack.allowFilter', 'true');
    const clone = cloneOf(origin, flag);
    const before = contentsOf(clone.folder);
    expect((await open(clone.folder)).branches).toEqual({ topic });
    await expect(open(clone.folder, topic.replace(/^.{8}/, '0'.repeat(8)))).rejects.toThrow('has no branch');
    expect(contentsOf(clone.folder)).toEqual(before);
    rmSync(join(origin.folder, '.git'), { recursive: true });
    await expect(open(clone.folder)).rejects.toThrow(new RegExp(`${kind} clone.*run "git fetch`));
  });

  it('says that a single-branch clone hides branches', async () => {
    expect((await open(cloneOf(upstream().origin, '--single-branch').folder)).notes).toContain('set-branches');
  });
});

describe('the base', () => {
  it("is the remote's default branch, whatever its name", async () => {
    const { origin } = upstream();
    origin.git('checkout', '-q', '-b', 'develop');
    const bare = cloneOf(origin, '--bare').folder;
    for (const target of [cloneOf(origin).folder, bare, pathToFileURL(bare).href]) {
      expect((await open(target)).base).toBe('develop');
    }
  });

  it('is never merely the branch that is checked out', async () => {
    const { origin } = upstream();
    origin.git('branch', '-m', 'main', 'line');
    await expect(open(origin.folder)).rejects.toThrow('name it with --base');
  });

  it('is the newer copy, unless one is named', async () => {
    const { origin } = upstream();
    const clone = cloneOf(origin);
    const old = clone.git('rev-parse', 'main');
    const pushed = origin.commit({ c: 'c' });
    clone.git('fetch', '-q');
    expect((await open(clone.folder)).baseSha).toBe(pushed);
    expect(await open(clone.folder, 'refs/heads/main')).toMatchObject({ base: 'main', baseSha: old });
    expect((await open(clone.folder, old.slice(0, 10))).baseSha).toBe(old);
    clone.commit({ d: 'd' });
    expect(await open(clone.folder)).toMatchObject({ baseSha: pushed, notes: expect.stringContaining('diverged') });
    clone.git('rebase', '-q', 'origin/main');
    expect((await open(clone.folder)).baseSha).toBe(clone.git('rev-parse', 'main'));
    expect(await open(clone.folder, 'origin/main')).toMatchObject({ base: 'main', baseSha: pushed });
    expect((await open(origin.folder, 'origin/main')).base).toBe('main');
  });
});

describe('twins', () => {
  it('takes the one that is ahead, or the later of two that diverged', async () => {
    const { origin } = upstream();
    const clone = cloneOf(origin);
    clone.git('checkout', '-q', 'topic');
    origin.git('checkout', '-q', 'topic');
    const pushed = origin.commit({ c: 'c' });
    clone.git('fetch', '-q');
    expect((await open(clone.folder)).branches).toEqual({ topic: pushed });
    const diverged = clone.commit({ d: 'd' });
    expect(await open(clone.folder)).toMatchObject({
      branches: { topic: diverged },
      notes: expect.stringContaining('taking the local branch'),
    });
    clone.git('rebase', '-q', 'origin/topic');
    expect((await open(clone.folder)).branches).toEqual({ topic: clone.git('rev-parse', 'topic') });
  });

  it("lists a further remote's different work under that remote's name", async () => {
    const { origin, topic } = upstream();
    const fork = cloneOf(origin);
    const other = fork.branch('topic', { c: 'c' });
    fork.commit({ d: 'd' });
    const clone = cloneOf(origin);
    clone.git('remote', 'add', '-f', 'fork', fork.folder);
    const { baseSha, branches } = await open(clone.folder);
    expect(baseSha).toBe(origin.git('rev-parse', 'main'));
    expect(branches).toEqual({ topic, 'fork/topic': other });
  });
});
