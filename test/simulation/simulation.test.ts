// A long run: SIMULATION_SEEDS=1,2,3 SIMULATION_ACTS=5 SIMULATION_STEPS=15 npx vitest run test/simulation/simulation
// SIMULATION_QUEUE=memory leaves PostgreSQL out even where it is installed.
// SIMULATION_LOGS names a folder, which must exist, for the servers' logs.
// A seed fixes the history. Which request a fault strikes depends on timing too, so a failure may need several tries.
import { expect, onTestFinished, test } from 'vitest';
import { hasPostgres, startPostgres } from '../support/postgres.js';
import { historyOf } from './history.js';
import { useWorld } from './world.js';

const { SIMULATION_SEEDS, SIMULATION_ACTS, SIMULATION_STEPS } = process.env;
const seeds = (SIMULATION_SEEDS ?? '1').split(',').map(Number);
const acts = Number(SIMULATION_ACTS ?? 2);
const steps = Number(SIMULATION_STEPS ?? 6);
if (![...seeds, acts, steps].every((value) => Number.isInteger(value) && value > 0)) {
  throw new Error('SIMULATION_SEEDS takes whole numbers with commas; SIMULATION_ACTS and SIMULATION_STEPS take one');
}

const withDatabase = hasPostgres && process.env.SIMULATION_QUEUE !== 'memory';
const setting = withDatabase ? 'on two replicas and PostgreSQL' : 'on one server (PostgreSQL is skipped)';

test.for(seeds)(
  `history %i settles to the same state with faults as without, ${setting}`,
  { timeout: acts * 300_000 },
  async (seed) => {
    const database = withDatabase ? await startPostgres() : undefined;
    onTestFinished(async () => database?.stop());
    const [calm, stormy] = await Promise.all([
      useWorld(seed, { faulty: false }),
      useWorld(seed, { faulty: true, database }),
    ]);
    const played: string[] = [];
    for (const act of historyOf(seed, acts, steps)) {
      played.push(...act.map(({ name }) => name), '(settle)');
      const [expected, actual] = await Promise.all([calm.play(act), stormy.play(act)]);
      expect(actual, `after: ${played.join('; ')}`).toEqual(expected);

      // Two Apps that did nothing, or the same wrong thing, would be equal too.
      const { items } = actual.shop;
      expect(items.filter(({ title }) => title === 'Squad Tower board')).toHaveLength(1);
      expect(actual.infra.items).not.toEqual([]);
      for (const { title, replies, othersComments, doubledNotices } of items) {
        expect(replies, title).toHaveLength(othersComments.filter((body) => body.startsWith('/tower')).length);
        expect(doubledNotices, title).toBe(0);
      }
    }
    if (SIMULATION_SEEDS) console.log(seed, JSON.stringify({ ...stormy.struck, repaired: stormy.repaired() }));
  },
);
