import { type Blame, type Candidate, type Group, isWithin, type Trials } from './blame.js';

/** Each set of changes that conflict with one another multiplies the merges that it takes to try every pair. */
const MOST_BATCHES = 64;
/** Among so few, any change may be hiding the error of others. Among more, only one that shares a file is feared to. */
const FEW = 4;
/** The search for hidden errors merges about this many changes in all, in at most this many batches. */
const EXTRA = { changes: 60, batches: 10 };

type Relation = (a: Candidate, b: Candidate) => boolean;

/** A change that holds all of its base has no error that its head lacks. Still, a user expects their command to run. */
export async function isWorthCheckingAlone(change: Candidate, trials: Trials): Promise<boolean> {
  return trials.passOrFail || trials.isBehind(change);
}

/** Batches that between them hold each pair that can be merged, and each change. */
async function* covering(
  pool: Group,
  { trials, apart, conflict }: { trials: Trials; apart: readonly Group[]; conflict: Relation },
  { met, mayHide }: { met: Map<Candidate, Set<Candidate>>; mayHide?: Relation },
): AsyncGenerator<Group> {
  const isOpen: Relation = (a, b) => !met.get(a)?.has(b) && !met.get(b)?.has(a);
  const fits = (change: Candidate, batch: Group): boolean =>
    !batch.some((other) => conflict(change, other)) &&
    !apart.some((group) => group.includes(change) && isWithin(group, [...batch, change]));
  const disturbs = (change: Candidate, batch: Group): boolean => !!mayHide && batch.some((it) => mayHide(change, it));
  for (const first of pool) {
    for (const second of [...pool.filter((other) => other !== first), first]) {
      if (!isOpen(first, second) || !fits(first, []) || !fits(second, second === first ? [] : [first])) continue;
      if (first === second && !(await isWorthCheckingAlone(first, trials))) continue;
      const wanted = first === second ? [first] : [first, second];
      for (const change of pool) {
        const gains = !wanted.includes(change) && wanted.some((other) => isOpen(change, other));
        if (gains && fits(change, wanted) && !disturbs(change, wanted)) wanted.push(change);
      }
      const batch = await trials.mergeable(wanted);
      const hiders = new Map(batch.map((one) => [one, mayHide ? batch.filter((it) => mayHide(one, it)) : []]));
      const isClear: Relation = (a, b) => !!hiders.get(a)?.every((it) => it === a || it === b);
      for (const a of batch) for (const b of batch) if (isClear(a, b) && isClear(b, a)) met.get(a)?.add(b);
      met.get(first)?.add(second);
      yield batch;
    }
  }
}

/** Checks many changes merged together, and leaves the splitting to `blame`. `false` if some pairs were left out. */
export async function searchBatches(pool: Group, trials: Trials, blame: Blame, conflict: Relation): Promise<boolean> {
  const rules = { trials, apart: blame.apart, conflict };
  const nobodyMet = (): Map<Candidate, Set<Candidate>> => new Map(pool.map((change) => [change, new Set()]));
  const files = new Map(pool.map((change) => [change, new Set(change.files)]));
  const mayHide: Relation = (a, b) => pool.length <= FEW || a.files.some((path) => files.get(b)?.has(path));
  const extra = trials.passOrFail ? 0 : Math.min(EXTRA.batches, Math.floor(EXTRA.changes / pool.length));

  /** Stops at a batch that holds a breakage, since that may hide another and so vouches for no pair. */
  async function run(batches: AsyncGenerator<Group>, most: number): Promise<'done' | 'cut' | 'again'> {
    const known = blame.apart.length;
    let count = 0;
    for await (const batch of batches) {
      if (count++ === most) return 'cut';
      await blame.explain(batch);
      if (blame.apart.length > known) return 'again';
    }
    return 'done';
  }
  for (;;) {
    const ending = await run(covering(pool, rules, { met: nobodyMet() }), MOST_BATCHES);
    if (ending === 'again') continue;
    if (extra > 0 && (await run(covering(pool, rules, { met: nobodyMet(), mayHide }), extra)) === 'again') continue;
    return ending === 'done';
  }
}
