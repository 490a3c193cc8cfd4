/** What a run of the tests gave for one state of the base. */
export interface TestResult {
  state: string;
  passed: boolean;
}

/**
 * `passed` counts the changes at the front of the line that are known to pass together, and so may land.
 * - `test`: run the tests on `states[count]`, and ask again with the result.
 * - `blame`: the change after those that passed makes them fail. Leave it out, make the line again, and ask again.
 * - `base-fails`: the base fails with no change in it, so no change can be blamed.
 * - `done`: the whole line passed.
 */
export type Step = { passed: number } & ({ next: 'test'; count: number } | { next: 'blame' | 'base-fails' | 'done' });

export interface Batching {
  /** The most untested changes that one run may hold. */
  largest?: number;
  /** How many changes have been blamed and left out so far. */
  blamed?: number;
}

/**
 * Decides what to test next so as to land a line of changes in few runs: all at once, and by halves after a failure.
 * `states[n]` names the base with the first `n` changes merged into it. A tree's id is the best name, as its result
 * still holds after some of the line has landed. Nothing is kept between calls, so the results are all that is needed to resume.
 */
export function nextStep(states: readonly string[], results: readonly TestResult[], batching: Batching = {}): Step {
  const latest = new Map(results.map(({ state, passed }) => [state, passed]));
  const known = states.map((state) => latest.get(state));
  const passed = Math.max(0, known.lastIndexOf(true));
  const length = states.length - 1;
  if (passed >= length) return { next: 'done', passed };

  const failed = known.indexOf(false, passed + 1);
  if (failed === -1) return { next: 'test', passed, count: Math.min(length, passed + batchSize(passed, batching)) };
  if (passed === 0 && known[0] === false) return { next: 'base-fails', passed };
  if (failed > passed + 1) return { next: 'test', passed, count: Math.floor((passed + failed) / 2) };
  // The base is tested only now, when the first change would otherwise take the blame for it.
  return known[passed] ? { next: 'blame', passed } : { next: 'test', passed, count: 0 };
}

/** Where bad changes are common, a large batch is sure to fail, so it shrinks to the usual distance between them. */
function batchSize(passed: number, { largest = Infinity, blamed = 0 }: Batching): number {
  return blamed < 2 ? largest : Math.min(largest, Math.ceil((passed + blamed) / (blamed - 1)));
}
