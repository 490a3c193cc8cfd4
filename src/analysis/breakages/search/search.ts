import { groupBy, unique } from '../../../util/collections.js';
import type { ChangeForecast, Forecast } from '../../forecast/types.js';
import { isWorthCheckingAlone, searchBatches } from './batches.js';
import { Blame, type Candidate, type Group } from './blame.js';
import { type Checking, type Reader, VERIFY } from './checking.js';
import { MergedTrees } from './merged-trees.js';
import type { BreakageReport } from './types.js';

interface Change extends ChangeForecast {
  base: string;
  open?: { number: number; fromFork: boolean };
}

/** What the search needs of a scan. */
interface Scan extends Pick<Forecast, 'pairs' | 'pathlessConflicts'> {
  baseSha: string;
  changes: readonly Change[];
}

/** One checker's search among the changes of one base. */
interface Part {
  base: string;
  reader: Reader;
  pool: Map<string, Candidate>;
  blame: Blame;
}

/** The breakages among a scan's changes. */
export class BreakageSearch {
  private readonly parts: Part[] = [];
  private readonly changes: Change[];
  private pairsLeftOut = false;

  constructor(
    private readonly checking: Checking,
    private readonly scan: Scan,
  ) {
    this.changes = scan.changes.filter(({ mergesCleanly, landed }) => mergesCleanly && !landed);
  }

  /** `forks` holds the numbers of the pull requests from forks on which the user's command may run. */
  async searchAll(tips: ReadonlyMap<string, string>, forks: readonly number[] = []): Promise<void> {
    const { checking, scan } = this;
    const conflicting = [...scan.pairs.filter(({ conflicts }) => conflicts.length > 0), ...scan.pathlessConflicts];
    const rivals = new Set(conflicting.flatMap(({ a, b }) => [`${a} ${b}`, `${b} ${a}`]));
    for (const [base, changes] of groupBy(this.changes, (change) => change.base)) {
      const trees = new MergedTrees(checking, tips.get(base) ?? scan.baseSha);
      for (const reader of checking.readers) {
        const trials = trees.trialsFor(reader);
        const part: Part = { base, reader, pool: new Map(), blame: new Blame(trials) };
        for (const { ref, sha, files, open } of changes) {
          const candidate = { ref, sha, files: files.filter((path) => reader.covers(path)) };
          if (reader === VERIFY && open?.fromFork && !forks.includes(open.number)) {
            part.blame.fail([candidate], `it comes from a fork; to run its code, add --verify-fork ${open.number}`);
          } else if (candidate.files.length > 0) part.pool.set(ref, candidate);
        }
        this.parts.push(part);
        for (const group of this.notableLastTime(part)) await part.blame.judge(group);
        const conflict = (a: Candidate, b: Candidate): boolean => rivals.has(`${a.ref} ${b.ref}`);
        if (
          !(await searchBatches([...part.pool.values()], trials, part.blame, conflict).finally(() => this.note(part)))
        ) {
          this.pairsLeftOut = true;
        }
      }
    }
  }

  /** Checks these changes of one base merged as a whole. `true` if that found something new. */
  async checkTogether(changes: readonly Change[]): Promise<boolean> {
    const size = (): number =>
      this.parts.reduce((sum, { blame }) => sum + blame.broken.length + blame.failed.length, 0);
    const before = size();
    for (const part of this.parts.filter(({ base }) => base === changes[0]?.base)) {
      const group = changes.flatMap(({ ref }) => part.pool.get(ref) ?? []);
      const [only] = group;
      if (group.length > 1 || (only && (await isWorthCheckingAlone(only, part.blame.trials))))
        await part.blame.explain(group);
      this.note(part);
    }
    return size() > before;
  }

  report(): BreakageReport {
    const refsOf = (group: Group): string[] => group.map(({ ref }) => ref).sort();
    const byChanges = (a: { changes: string[] }, b: { changes: string[] }): number =>
      a.changes.join(' ').localeCompare(b.changes.join(' '), 'en');
    const isRead = (path: string): boolean => this.checking.readers.some((reader) => reader.covers(path));
    return {
      breakages: this.parts
        .flatMap(({ reader, blame }) =>
          blame.broken.flatMap(({ group, errors }) =>
            errors.map(({ path, line, message }) => ({
              changes: refsOf(group),
              checker: reader.name,
              path,
              line,
              message,
            })),
          ),
        )
        .sort(byChanges),
      unchecked: this.parts
        .flatMap(({ reader, blame }) =>
          blame.failed.map(({ group, reason }) => ({ changes: refsOf(group), checker: reader.name, reason })),
        )
        .sort(byChanges),
      checkers: unique(this.parts.filter(({ pool }) => pool.size > 0).map(({ reader }) => reader.name)),
      uncovered: this.changes
        .map(({ ref, files }) => ({ ref, paths: files.filter((path) => !isRead(path)) }))
        .filter(({ paths }) => paths.length > 0),
      pairsLeftOut: this.pairsLeftOut,
    };
  }

  private notableLastTime({ base, reader, pool }: Part): Group[] {
    return (this.checking.memory.notable.get(`${base} ${reader.name}`) ?? [])
      .filter((refs) => refs.every((ref) => pool.has(ref)))
      .map((refs) => refs.flatMap((ref) => pool.get(ref) ?? []));
  }

  private note({ base, reader, blame }: Part): void {
    const groups = blame.notable.map((group) => group.map(({ ref }) => ref));
    this.checking.memory.notable.set(`${base} ${reader.name}`, groups);
  }
}
