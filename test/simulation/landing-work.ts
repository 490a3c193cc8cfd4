/** Seeded work for landing, on a real bare repository. The simulation and the benchmark share it. */
import { execFileSync } from 'node:child_process';
import { git, gitEnvironment } from '../support/repository.js';
import { type Random, randomOf } from './random.js';

export interface Work {
  ref: string;
  sha: string;
  kind: string;
}

/** The project's tests: they fail on a bad file, and on two files that are each fine alone. */
export const TESTS =
  'for f in bad-*; do ! test -e $f || exit 1; done; for f in x-*; do ! test -e y-${f#x-} || exit 1; done';

export function failsTests(files: readonly string[]) {
  return files.some(
    (file) => file.startsWith('bad-') || (file.startsWith('x-') && files.includes(`y${file.slice(1)}`)),
  );
}

export function repeatsMigration(files: readonly string[]) {
  const numbers = files.flatMap((file) => /^migrations\/(\d+)_/.exec(file)?.[1] ?? []);
  return new Set(numbers).size < numbers.length;
}

const TEAMS = {
  workstreams: ['ui', 'api'].map((name) => ({ name, labelFilter: `team:${name}`, folderScope: [name] })),
};

/** A pair's two halves follow each other, so that they meet. */
const PAIRS: Record<string, (pair: number, id: number) => string> = {
  conflict: (pair) => `shared-${pair}`,
  breakage: (pair, id) => `migrations/${String(pair).padStart(3, '0')}_step${id}.sql`,
  clash: (pair, id) => `${id === pair ? 'x' : 'y'}-${pair}`,
};
const FAULTS = ['red', 'stray', ...Object.keys(PAIRS)];

export class Fleet {
  private readonly random: Random;
  private readonly half = new Map<number, string>();
  private readonly origin: string;
  private readonly faultRate: number;
  readonly works: Work[] = [];

  /** `faultRate` is the chance that a change starts one of the five kinds of fault. */
  constructor(origin: string, seed: string, faultRate: number) {
    this.origin = origin;
    this.faultRate = faultRate;
    this.random = randomOf(seed);
    git(origin, 'init', '-q', '--bare', '-b', 'main');
    git(origin, 'config', 'core.logAllRefUpdates', 'true');
    this.commit('main', '.squad/workstreams.json', JSON.stringify(TEAMS), null);
  }

  commit(branch: string, path: string, text: string, from: string | null = 'refs/heads/main^0', time = 1_800_000_000) {
    const data = (body: string) => `data ${body.length}\n${body}\n`;
    const head = `commit refs/heads/${branch}\nmark :1\ncommitter Test <test@example.com> ${time} +0000\n${data(branch)}`;
    const input = `${head}${from ? `from ${from}\n` : ''}M 100644 inline ${path}\n${data(text)}get-mark :1\n`;
    const options = { input, env: gitEnvironment, encoding: 'utf8' } as const;
    return execFileSync('git', ['-C', this.origin, 'fast-import', '--quiet'], options).trim();
  }

  /** One more agent pushes a branch. */
  propose(): Work {
    const id = this.works.length + 1;
    const second = this.half.get(id);
    const fault = this.random.chance(this.faultRate) ? this.random.pick(FAULTS) : 'good';
    const kind = second ?? fault;
    if (!second && kind in PAIRS) this.half.set(id + 1, kind);
    const alone = { good: `ui/${id}`, red: `bad-${id}`, stray: `api/${id}` }[kind];
    const path = alone ?? PAIRS[kind]?.(second ? id - 1 : id, id) ?? '';
    // Both halves start from the same commit, even if the first has landed since.
    const from = second ? `${this.works.at(-1)?.sha}^` : undefined;
    const ref = `ui/work-${String(id).padStart(3, '0')}`;
    const work = { ref, kind, sha: this.commit(ref, path, `${id}\n`, from) };
    this.works.push(work);
    return work;
  }

  filesAt(treeish: string) {
    return git(this.origin, 'ls-tree', '-r', '--name-only', treeish).split('\n');
  }

  /** Git's own merge into main. `undefined` for a conflict. */
  mergedTree({ sha }: Work) {
    try {
      return git(this.origin, 'merge-tree', '--write-tree', 'main', sha);
    } catch {
      return undefined;
    }
  }

  /** Deletes branches, as a sweep does with what landed and an agent with what it starts again. */
  close(works: readonly Work[]) {
    const input = works.map(({ ref }) => `delete refs/heads/${ref}\n`).join('');
    execFileSync('git', ['-C', this.origin, 'update-ref', '--stdin'], { input, env: gitEnvironment });
  }
}
