import { expect, onTestFinished, test, vi } from 'vitest';
import { poll } from '../../src/util/waiting.js';

test('a pause lasts as long as asked, however long, unless it is woken or stopped', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const stopping = new AbortController();
  const pauses = [0, 100, { ms: 5000, wake: new Promise((resolve) => setTimeout(resolve, 300)) }, 2 ** 40];
  const start = Date.now();
  const steps: number[] = [];
  const polling = poll(stopping.signal, async () => pauses[steps.push(Date.now() - start) - 1] ?? 'done');
  await vi.advanceTimersByTimeAsync(60_000);
  stopping.abort();
  await polling;
  expect(steps).toEqual([0, 0, 100, 300]);
  expect(vi.getTimerCount()).toBe(0);
});
