import { expect, test } from 'vitest';
import { withRepository } from '../../../src/engine/open-forge.js';
import { sweepGitHub } from '../../../src/engine/sweep.js';
import { restoreBranch } from '../../../src/features/sweep/restore.js';
import type { FakeRequest } from '../../support/github/index.js';
import { git } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';
import { useShop } from '../../support/shop.js';

/** Git checks the lease against what the remote advertises; the remote checks it again when it takes the update. */
const MOMENTS = {
  'before the remote lists its refs': ({ query }: FakeRequest) => query.get('service') === 'git-receive-pack',
  'after the remote has listed its refs': ({ path }: FakeRequest) => path.endsWith('/git-receive-pack'),
};

async function shopWithMergedBranches() {
  const shop = await useShop();
  for (const name of ['1-cart', '2-orders']) {
    shop.repo.mergePull(shop.propose(`squad/${name}`, { [`ui/${name}.ts`]: 'work\n' }), 'squash');
  }
  const target = { connection: shop.asApp, repo: { owner: 'acme', repo: 'shop' }, cacheFolder: scratchFolder() };
  function pushAt(moment: (request: FakeRequest) => boolean) {
    const late = { sha: 'never pushed' };
    const stop = shop.hub.intercept((request) => {
      if (!moment(request)) return;
      stop();
      late.sha = shop.repo.commit('squad/1-cart', { 'ui/late.ts': 'late\n' });
    });
    return late;
  }
  return { ...shop, target, pushAt };
}

test.each(Object.entries(MOMENTS))('a push between verdict and delete survives: %s', async (_, moment) => {
  const { repo, target, pushAt } = await shopWithMergedBranches();
  const late = pushAt(moment);
  const report = await sweepGitHub({ ...target, apply: true });

  expect(git(repo.gitDir, 'rev-parse', 'squad/1-cart')).toBe(late.sha);
  expect(git(repo.gitDir, 'for-each-ref', 'refs/tower')).not.toContain('1-cart');
  expect(report.failures).toEqual([]);
  expect(report.branches.find(({ ref }) => ref === 'squad/1-cart')).toMatchObject({ verdict: 'keep' });
  expect(repo.branches()).toEqual(['main', 'squad/1-cart']);

  await sweepGitHub({ ...target, apply: true });
  expect(git(repo.gitDir, 'rev-parse', 'squad/1-cart')).toBe(late.sha);
});

test('a branch made while its namesake is being restored survives', async () => {
  const { repo, target, pushAt } = await shopWithMergedBranches();
  await sweepGitHub({ ...target, apply: true });
  const late = pushAt(MOMENTS['after the remote has listed its refs']);
  const restoring = withRepository(target, ({ mirror }) =>
    restoreBranch(mirror, { repository: 'acme/shop', branch: 'squad/1-cart', now: new Date() }),
  );
  await expect(restoring).rejects.toThrow('nothing was restored');
  expect(git(repo.gitDir, 'rev-parse', 'squad/1-cart')).toBe(late.sha);
  expect(git(repo.gitDir, 'for-each-ref', 'refs/tower/restored')).toBe('');
});
