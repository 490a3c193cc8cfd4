import { expect, test } from 'vitest';
import { useFakeGitHub } from '../../support/github/use.js';
import { scratchFolder } from '../../support/scratch.js';
import { simulateLanding } from './hosted-world.js';

const changes = Number(process.env.LANDING_CHANGES ?? 10);
const size = { agents: 12, changes, seed: process.env.LANDING_SEED ?? '1', isRough: true };

test(
  'the base is never broken, nothing lands unasked, unready or twice, and all that can land does',
  async () => {
    const { faults, landed, cutOffs } = await simulateLanding(await useFakeGitHub(), scratchFolder, size);
    expect(faults).toEqual([]);
    expect(cutOffs).toBeGreaterThan(0);
    expect(landed).toBeGreaterThan(changes / 3);
  },
  changes * 12_000,
);
