import { expect, it } from 'vitest';
import { nextStep } from '../../../src/features/land/bisect.js';
import { randomOf } from '../../simulation/random.js';

const numbers = (length) => Array.from({ length }, (_, index) => index);

/** Follows the planner to its end. It is given nothing but the results, so every step is also a resumption. */
function follow(length, passes, largest) {
  let line = numbers(length);
  const results = [];
  for (;;) {
    const states = numbers(line.length + 1).map((size) => line.slice(0, size).join());
    const step = nextStep(states, results, { largest, blamed: length - line.length });
    if (step.next === 'blame') line = line.toSpliced(step.passed, 1);
    else if (step.next !== 'test') return { end: step.next, line, runs: results.length };
    else {
      expect(results.map(({ state }) => state)).not.toContain(states[step.count]);
      results.push({ state: states[step.count], passed: passes(line.slice(0, step.count)) });
    }
  }
}

it('spends one run on 20 good changes, and none on an empty line', () => {
  expect(follow(20, () => true)).toEqual({ end: 'done', line: numbers(20), runs: 1 });
  expect(follow(20, () => true, 8).runs).toBe(3);
  expect(follow(0, () => false)).toEqual({ end: 'done', line: [], runs: 0 });
});

it('finds one bad change among 20 in at most seven runs, wherever it is', () => {
  for (const bad of numbers(20)) {
    const { line, runs } = follow(20, (some) => !some.includes(bad));
    expect(line).toEqual(numbers(20).toSpliced(bad, 1));
    expect(runs).toBeLessThanOrEqual(7);
  }
});

it('blames no change for a failing base, and takes a line that fixes it', () => {
  expect(follow(20, () => false)).toEqual({ end: 'base-fails', line: numbers(20), runs: 6 });
  expect(follow(20, (some) => some.includes(7))).toMatchObject({ end: 'done', runs: 1 });
});

it('keeps what testing each change in turn would keep', () => {
  const random = randomOf('bisect');
  for (const length of numbers(30)) {
    const faults = numbers(random.below(6)).map(() => numbers(1 + random.below(2)).map(() => random.below(length + 1)));
    const passes = (some) => !faults.some((fault) => fault.every((change) => some.includes(change)));
    const inTurn = numbers(length).reduce((kept, change) => (passes([...kept, change]) ? [...kept, change] : kept), []);
    expect(follow(length, passes).line).toEqual(inTurn);
  }
});
