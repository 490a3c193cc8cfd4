import { expect, test } from 'vitest';
import { openGitHub } from '../../../src/platform/github/forge.js';
import { useShop } from '../../support/shop.js';

test('gives one state for each name, without our own check and the job that runs us', async () => {
  const { repo, asApp } = await useShop();
  const sha = repo.commit('work', { 'new.txt': 'new\n' });
  for (const ours of ['Squad Tower', 'reconcile', 'tower-job']) repo.setCheck(sha, ours, null);
  repo.setCheck(sha, 'rerun', 'failure');
  repo.setCheck(sha, 'rerun', 'success');
  repo.setCheck(sha, 'two apps', 'failure', 'other-ci[bot]');
  repo.setCheck(sha, 'two apps', 'success');
  repo.setCheck(sha, 'both', 'skipped');
  repo.setStatus(sha, 'both', 'failure');
  repo.setCheck(sha, 'running', null);
  repo.setStatus(sha, 'status error', 'error');
  repo.setStatus(sha, 'status pending', 'pending');

  const { changes } = openGitHub({ ...asApp, job: 'tower-job' }, { owner: 'acme', repo: 'shop' });
  expect(await changes.otherChecks(sha)).toEqual([
    { name: 'both', state: 'passed', skipped: true },
    { name: 'rerun', state: 'passed' },
    { name: 'running', state: 'waiting' },
    { name: 'status error', state: 'failed' },
    { name: 'status pending', state: 'waiting' },
    { name: 'two apps', state: 'failed' },
  ]);

  repo.setCheck(sha, 'reconcile', 'failure', 'other-ci[bot]');
  const later = openGitHub(asApp, { owner: 'acme', repo: 'shop' });
  expect(await later.changes.otherChecks(sha)).toContainEqual({ name: 'reconcile', state: 'failed' });
});
