import { expect, test } from 'vitest';
import { DAY_MS } from '../../../src/util/time.js';
import { useShop } from '../../support/shop.js';

test('a check that GitHub has marked stale after 14 days is posted again, once', async () => {
  const { hub, repo, run, propose, asAction } = await useShop({
    '.github/squad-tower.yml': 'workflows: { careful: { approvals: 1 } }',
  });
  const pull = propose('api-team/a', { 'server/orders.ts': 'a\n' });
  async function checksAfter(days: number) {
    hub.advanceClock(days * DAY_MS);
    await run({ connection: asAction });
    return repo.state.checks.length;
  }
  expect([await checksAfter(0), await checksAfter(13), await checksAfter(2), await checksAfter(1)]).toEqual([
    1, 1, 2, 2,
  ]);
  expect(repo.checkOf(pull)?.status).toBe('in_progress');
});
