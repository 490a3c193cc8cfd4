import { defineConfig } from 'vitest/config';

/** A file that calls `vi.mock` needs modules of its own. */
const MOCKING = ['test/cross-squad/signals/hard-links.test.ts'];

export default defineConfig({
  test: {
    // Tests start real git, servers and agents. The limit only ends a hang; it measures nothing.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: '100%',
    expect: { requireAssertions: true },
    restoreMocks: true,
    unstubEnvs: true,
    projects: [
      // Loading the source and its libraries takes longer than most files' tests, so a worker does it once.
      { extends: true, test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: MOCKING, isolate: false } },
      { extends: true, test: { name: 'mocking', include: MOCKING } },
    ],
  },
});
