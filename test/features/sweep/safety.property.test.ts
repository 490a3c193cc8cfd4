import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withRepository } from '../../../src/engine/open-forge.js';
import { sweepGitHub } from '../../../src/engine/sweep.js';
import { restoreBranch } from '../../../src/features/sweep/restore.js';
import { git } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

const STORIES = [
  'merged',
  'copied to main',
  'half copied to main',
  'pushed to after its merge',
  'merged into an unlanded branch',
  'namesake of a merged fork',
  'open',
  'closed unmerged',
  'never proposed',
] as const;
const LANDED: readonly string[] = ['merged', 'copied to main'];

const plans = fc.record({
  deleteStale: fc.boolean(),
  branches: fc.array(
    fc.record({
      story: fc.constantFrom(...STORIES),
      method: fc.constantFrom('merge', 'squash', 'rebase'),
      prefix: fc.constantFrom('squad/', 'squad/', 'copilot/', 'ui-team/', 'feature/'),
      old: fc.boolean(),
    }),
    { minLength: 6, maxLength: 9 },
  ),
});
type Plan = (typeof plans extends fc.Arbitrary<infer T> ? T : never)['branches'][number];

/** Each branch writes files of its own, so its story alone says whether its work has landed. */
function enact({ repo }: Awaited<ReturnType<typeof useShop>>, name: string, { story, method, old }: Plan) {
  const date = old ? '2020-01-01' : undefined;
  const half = { [`work/${name}.a`]: name };
  const work = { ...half, [`work/${name}.b`]: name };
  const propose = (base?: string) => repo.openPull({ head: name, base }).number;
  if (story === 'merged into an unlanded branch') repo.commit(`${name}-base`, { [`work/${name}.c`]: name }, { date });
  if (story === 'namesake of a merged fork')
    repo.mergePull(repo.openPull({ head: name, fork: { edits: half } }).number);
  repo.commit(name, work, { date });
  if (story === 'merged' || story === 'pushed to after its merge') repo.mergePull(propose(), method);
  if (story === 'pushed to after its merge') repo.commit(name, { [`work/${name}.late`]: name }, { date });
  if (story === 'merged into an unlanded branch') repo.mergePull(propose(`${name}-base`), method);
  if (story === 'copied to main') repo.commit('main', work);
  if (story === 'half copied to main') repo.commit('main', half);
  if (story === 'open') propose();
  if (story === 'closed unmerged') repo.closePull(propose());
}

function tipsOf(gitDir: string) {
  const lines = git(gitDir, 'for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads').split('\n');
  return new Map(lines.map((line) => line.split(' ') as [string, string]));
}

test('no sweep makes unlanded work unreachable, and restore returns the exact tip', async () => {
  const deletions = { landed: 0, unlanded: 0 };
  const property = fc.asyncProperty(plans, async ({ deleteStale, branches }) => {
    const shop = await useShop({ '.github/squad-tower.yml': `sweep: { deleteStale: ${deleteStale}, graceDays: 0 }\n` });
    const { repo } = shop;
    const planOf = new Map(branches.map((plan, index) => [`${plan.prefix}${index}-work`, plan]));
    for (const [name, plan] of planOf) enact(shop, name, plan);
    const before = tipsOf(repo.gitDir);
    const target = { connection: shop.asApp, repo: { owner: 'acme', repo: 'shop' }, cacheFolder: scratchFolder() };

    // The first sweep may announce stale work, and only the second may delete it.
    for (const mayDeleteStale of [false, deleteStale]) {
      expect((await sweepGitHub({ ...target, apply: true })).failures).toEqual([]);
      const after = tipsOf(repo.gitDir);
      // GitHub's own refs/pull/* are no home for work, so they do not count.
      expect(git(repo.gitDir, 'rev-list', ...before.values(), '--not', '--branches', '--glob=refs/tower/*')).toBe('');
      for (const [name, { story, old }] of planOf) {
        const isOurs = !name.startsWith('feature/');
        if (isOurs && LANDED.includes(story)) expect(after.has(name), `${name}: ${story}`).toBe(false);
        else if (!(isOurs && old && mayDeleteStale && story !== 'open')) {
          expect(after.get(name), `${name}: ${story}`).toBe(before.get(name));
        }
      }
    }

    const left = tipsOf(repo.gitDir);
    const gone = [...before.keys()].filter((name) => !left.has(name));
    for (const branch of gone) {
      deletions[LANDED.includes(planOf.get(branch)?.story ?? '') ? 'landed' : 'unlanded'] += 1;
      await withRepository(target, ({ mirror }) => restoreBranch(mirror, { repository: '', branch, now: new Date() }));
    }
    expect(tipsOf(repo.gitDir)).toEqual(before);
  });
  await fc.assert(property, { seed: 3, numRuns: 6, endOnFailure: true });
  expect(deletions.landed).toBeGreaterThan(0);
  expect(deletions.unlanded).toBeGreaterThan(0);
});
