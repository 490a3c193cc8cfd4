import type { Collision } from './collisions.js';
import { CommitChain } from './commit-chain.js';
import { allWhole, findLandingParts } from './landing-parts.js';
import { LandingTip } from './landing-tip.js';
import type { MergeCandidate } from './merge-candidates.js';
import type { Trials } from './trials.js';
import { CROWD } from './types.js';

/**
 * Lands whichever change shuts out the fewest others, until none is left. Three changes can conflict where no two
 * do, and a third can reconcile two, so the collisions only steer: git's merges decide every step.
 */
export async function findLandingOrder(
  trials: Trials,
  changes: readonly MergeCandidate[],
  collisions: readonly Collision[],
): Promise<string[]> {
  const mergeable = changes.filter((change) => change.merge.clean && !change.landed);
  const landed = changes.filter((change) => change.landed).map((change) => change.ref);
  const chain = new CommitChain(trials);
  for (let parts = await findLandingParts(trials, mergeable); ; parts = allWhole(mergeable)) {
    const order = await landAll(new LandingTip(trials, parts, chain), mergeable, new Set(landed), collisions);
    if (order) return order;
  }
}

/** Each change gets one turn: the first whose dependencies have landed goes next. */
export async function landInTurn(trials: Trials, changes: readonly MergeCandidate[]): Promise<string[]> {
  const chain = new CommitChain(trials);
  let parts = await findLandingParts(trials, changes);
  for (;;) {
    const tip = new LandingTip(trials, parts, chain);
    const [waiting, done] = [new Set(changes), new Set<string>()];
    const next = (): MergeCandidate | undefined => [...waiting].find((change) => isReady(change, done));
    for (let change = next(); change; change = next()) {
      waiting.delete(change);
      if (await tip.land(change)) done.add(change.ref);
    }
    if (tip.restsOnGuesses) await tip.checkGuesses();
    else if (tip.inDoubt) parts = allWhole(changes);
    else return [...done];
  }
}

/** Gives up when the tip is in doubt, which one without plain files never is. */
async function landAll(
  start: LandingTip,
  mergeable: readonly MergeCandidate[],
  done: Set<string>,
  collisions: readonly Collision[],
): Promise<string[] | undefined> {
  const order: string[] = [];
  let tip = start;
  let hopeful = mergeable;
  for (;;) {
    const trial = tip.copy();
    const refs = await landQueue(trial, new Queue(hopeful, collisions), new Set(done));
    if (trial.restsOnGuesses) {
      await trial.checkGuesses();
      continue;
    }
    if (trial.inDoubt) return undefined;
    if (refs.length === 0) return order;
    tip = trial;
    order.push(...refs);
    for (const ref of refs) done.add(ref);
    const stuck = await tip.stuck(mergeable.filter((change) => isReady(change, done)));
    if (tip.inDoubt) return undefined;
    hopeful = mergeable.filter((change) => !done.has(change.ref) && !stuck.has(change));
  }
}

async function landQueue(tip: LandingTip, queue: Queue, done: Set<string>): Promise<string[]> {
  const refs: string[] = [];
  for (let next = queue.take(done); next; next = queue.take(done)) {
    if (!(await tip.land(next))) continue;
    done.add(next.ref);
    refs.push(next.ref);
    queue.dropBlockedBy(next);
  }
  return refs;
}

function isReady({ ref, after }: MergeCandidate, done: ReadonlySet<string>): boolean {
  return !done.has(ref) && (after?.every((earlier) => done.has(earlier)) ?? true);
}

class Queue {
  /** For each waiting change, the waiting ones that it would shut out. */
  private readonly blocks = new Map<MergeCandidate, Set<MergeCandidate>>();
  private readonly blockedBy = new Map<MergeCandidate, Set<MergeCandidate>>();
  private readonly waiting: Set<MergeCandidate>;

  constructor(changes: readonly MergeCandidate[], collisions: readonly Collision[]) {
    this.waiting = new Set(changes);
    for (const { first, second } of collisions) {
      if (!this.waiting.has(first) || !this.waiting.has(second)) continue;
      this.blocks.set(first, (this.blocks.get(first) ?? new Set<MergeCandidate>()).add(second));
      this.blockedBy.set(second, (this.blockedBy.get(second) ?? new Set<MergeCandidate>()).add(first));
    }
  }

  take(done: ReadonlySet<string>): MergeCandidate | undefined {
    let ready = [...this.waiting].filter((change) => isReady(change, done));
    let best: MergeCandidate | undefined;
    // A change whose commits another holds goes first, or there would be nothing left of it to land.
    while (ready.length > 0) {
      const choice = ready.reduce((a, b) => (this.goesBefore(b, a) ? b : a));
      ready = ready.filter(({ sha }) => sha !== choice.sha && choice.lineage.heads.has(sha));
      best = choice;
    }
    if (best) this.drop(best);
    return best;
  }

  dropBlockedBy(landed: MergeCandidate): void {
    for (const change of this.blocks.get(landed) ?? []) this.drop(change);
  }

  /** In a crowd the oldest pull request wins a tie, or a newcomer's name could change the advice to everyone. */
  private goesBefore(one: MergeCandidate, other: MergeCandidate): boolean {
    if (this.cost(one) !== this.cost(other)) return this.cost(one) < this.cost(other);
    return this.cost(one) > CROWD && (one.pull?.number ?? 0) < (other.pull?.number ?? 0);
  }

  private cost(change: MergeCandidate): number {
    return this.blocks.get(change)?.size ?? 0;
  }

  private drop(change: MergeCandidate): void {
    this.waiting.delete(change);
    for (const blocker of this.blockedBy.get(change) ?? []) this.blocks.get(blocker)?.delete(change);
  }
}
