import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { type Edits, gitEnvironment } from '../repository.js';

export interface NewCommit {
  parent?: string;
  message: string;
  author: string;
  date: Date;
}

function quoted(path: string) {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

function data(content: string | Uint8Array) {
  return [`data ${Buffer.byteLength(content)}\n`, content, '\n'];
}

/** The real git repository behind a fake one. */
export class Bare {
  readonly folder: string;

  constructor(folder: string, defaultBranch: string) {
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
    this.git(['init', '-q', '--bare', '--template=', '-b', defaultBranch]);
  }

  git(args: string[], { input, date }: { input?: Buffer; date?: string } = {}) {
    const env = { ...gitEnvironment, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const options = { env, input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 30 } as const;
    return execFileSync('git', ['-C', this.folder, ...args], options).trimEnd();
  }

  /** The answer of a command that says "no" with exit code 1. */
  private ask(args: string[]) {
    try {
      return this.git(args);
    } catch (error) {
      if ((error as { status?: number }).status === 1) return undefined;
      throw error;
    }
  }

  resolve(revision: string) {
    return this.ask(['rev-parse', '-q', '--verify', '--end-of-options', `${revision}^{commit}`]);
  }

  blob(sha: string) {
    return execFileSync('git', ['-C', this.folder, 'cat-file', 'blob', sha], { env: gitEnvironment });
  }

  contains(descendant: string, ancestor: string) {
    return this.ask(['merge-base', '--is-ancestor', ancestor, descendant]) !== undefined;
  }

  /** Undefined when the two conflict. */
  mergedTree(base: string, head: string) {
    return this.ask(['merge-tree', '--write-tree', '--allow-unrelated-histories', base, head]);
  }

  branchTips() {
    const lines = this.git(['for-each-ref', '--format=%(objectname) %(refname:strip=2)', 'refs/heads']).split('\n');
    return new Map(lines.filter(Boolean).map((line) => [line.slice(41), line.slice(0, 40)]));
  }

  setRef(ref: string, sha: string | undefined) {
    this.git(sha ? ['update-ref', ref, sha] : ['update-ref', '-d', ref]);
  }

  commit(ref: string, edits: Edits, { parent, message, author, date }: NewCommit) {
    const entries = Object.entries(edits);
    const stream = [
      `commit ${ref}\nmark :1\n`,
      `committer ${author} <${author}@example.com> ${Math.floor(date.getTime() / 1000)} +0000\n`,
      ...data(`${message}\n`),
      parent ? `from ${parent}\n` : '',
      ...entries.filter(([, content]) => content === null).map(([path]) => `D ${quoted(path)}\n`),
      ...entries.flatMap(([path, it]) => (it === null ? [] : [`M 100644 inline ${quoted(path)}\n`, ...data(it)])),
      '\nget-mark :1\n',
    ];
    const input = Buffer.concat(stream.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
    return this.git(['fast-import', '--quiet', '--force'], { input });
  }

  merge(base: string, head: string, { squash = false, message = 'Merge', date = new Date().toISOString() }) {
    const tree = this.mergedTree(base, head);
    if (!tree) throw new Error(`${head} conflicts with ${base}, so GitHub would not merge it`);
    return this.git(['commit-tree', tree, '-m', message, '-p', base, ...(squash ? [] : ['-p', head])], { date });
  }

  /** Always makes new commits, as GitHub's "Rebase and merge" does. */
  rebase(base: string, head: string, date: string) {
    const worktree = `${this.folder}.rebase`;
    this.git(['worktree', 'add', '-q', '--detach', worktree, head]);
    try {
      this.git(['-C', worktree, 'rebase', '-q', '--force-rebase', base], { date });
      return this.git(['-C', worktree, 'rev-parse', 'HEAD']);
    } finally {
      this.git(['worktree', 'remove', '--force', worktree]);
    }
  }
}
