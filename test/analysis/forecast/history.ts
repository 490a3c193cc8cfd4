import { execFileSync } from 'node:child_process';
import { Git } from '../../../src/platform/git/git.js';
import { git, gitEnvironment } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

/** Every file of a commit. Paths are bytes, one character each: see `utf8`. */
export type Tree = Record<string, string | { mode: string; text: string }>;

export function utf8(path: string) {
  return Buffer.from(path).toString('latin1');
}

/** Builds a bare repository in one git process, with paths that a file system might refuse. */
export class History {
  private readonly stream: string[] = [];
  private readonly commits = new Map<string, { mark: number; tree: Tree }>();

  has(ref: string) {
    return this.commits.has(ref);
  }

  treeOf(ref: string) {
    return this.commits.get(ref)?.tree ?? {};
  }

  /** Commits on `ref` the first parent's files with `edits` applied; `null` deletes. `ref^` then names its last tip. */
  commit(ref: string, edits: Record<string, Tree[string] | null>, parents = [this.commits.has(ref) ? ref : 'main']) {
    const tree = { ...this.treeOf(parents[0] ?? '') };
    for (const [path, file] of Object.entries(edits)) {
      if (file === null) delete tree[path];
      else tree[path] = file;
    }
    const mark = this.stream.length + 1;
    const links = parents.flatMap((parent) => this.commits.get(parent)?.mark ?? []);
    const rows = [
      `commit refs/heads/${ref}\nmark :${mark}\ncommitter Test <test@example.com> ${1700000000 + mark} +0000\ndata 0`,
      ...links.map((parent, index) => `${index === 0 ? 'from' : 'merge'} :${parent}`),
      'deleteall',
      ...Object.entries(tree).map(([path, file]) => fileCommand(path, file)),
    ];
    this.stream.push(`${rows.join('\n')}\n\n`);
    const previous = this.commits.get(ref);
    if (previous) this.commits.set(`${ref}^`, previous);
    this.commits.set(ref, { mark, tree });
    return this;
  }

  build(...initOptions: string[]) {
    const folder = scratchFolder();
    git(folder, 'init', '-q', '--bare', '--template=', '-b', 'unborn', ...initOptions);
    const input = Buffer.from(this.stream.join(''), 'latin1');
    execFileSync('git', ['-C', folder, '-c', 'fastimport.unpackLimit=0', 'fast-import', '--quiet'], {
      input,
      env: gitEnvironment,
    });
    const tips = git(folder, 'for-each-ref', '--format=%(refname:lstrip=2) %(objectname)')
      .split('\n')
      .map((row) => row.split(' '))
      .map(([ref = '', sha = '']) => ({ ref, sha }));
    function sha(name: string) {
      return tips.find(({ ref }) => ref === name)?.sha ?? '';
    }
    return { folder, git: new Git(folder), sha, base: sha('main'), heads: tips.filter(({ ref }) => ref !== 'main') };
  }
}

function fileCommand(path: string, file: Tree[string]) {
  const { mode, text } = typeof file === 'string' ? { mode: '100644', text: file } : file;
  const quoted = `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return mode === '160000' ? `M ${mode} ${text} ${quoted}` : `M ${mode} inline ${quoted}\ndata ${text.length}\n${text}`;
}
