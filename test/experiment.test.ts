import { expect, test } from 'vitest';
import { stageShop } from '../scripts/demo/backlog.mjs';
import { tower } from './support/cli.js';
import { useFakeGitHub } from './support/github/use.js';
import { scratchFolder } from './support/scratch.js';

test('three teams, 30 issues and five ways to go wrong', async () => {
  const hub = await useFakeGitHub();
  const { shop, mislabelled, prerequisite, currencies, dependent, stalled, unlabelled } = stageShop(hub, 'acme/shop');
  const env = { GITHUB_API_URL: hub.url, GITHUB_TOKEN: hub.installationToken(), SQUAD_TOWER_CACHE: scratchFolder() };
  const ask = async (...args: string[]) =>
    JSON.parse((await tower([...args, '--repo', 'acme/shop', '--json'], { env })).stdout);
  const offered = async () => (await ask('next')).issues.map(({ number }: { number: number }) => number);
  expect(shop.issues()).toHaveLength(30);
  expect((await ask('reconcile')).failures).toEqual([]);

  // Of 38 issues and pull requests, three get a comment, and each asks for something.
  const comments = Array.from({ length: 38 }, (_, index) =>
    shop.commentsOf(index + 1).map(({ body }) => [index + 1, body]),
  );
  expect(comments.flat()).toEqual([
    [1, expect.stringMatching(/packages\/shared\/types.ts[^]*Land #2 first/)],
    [2, expect.stringMatching(/packages\/shared\/types.ts[^]*Land #2 first/)],
    [4, expect.stringMatching(/break together[^]*#4 should adapt/)],
    [6, expect.stringMatching(/conflicts with `main`[^]*infra\/cluster.yml/)],
    [7, expect.stringMatching(/break together[^]*#4 should adapt/)],
    [mislabelled, expect.stringMatching(/apps\/web\/cart.ts[^]*\/tower team/)],
  ]);
  expect(shop.labelsOf(mislabelled)).toEqual(['team:cloud', 'tower:check-team']);
  expect(shop.labelsOf(dependent)).toEqual(['team:web', 'status:blocked']);
  expect(shop.labelsOf(unlabelled)).toEqual(['team:cloud']);
  expect(shop.checkOf(3)?.conclusion).toBe('failure');
  const before = await offered();
  expect(before).toHaveLength(26);
  for (const issue of [mislabelled, prerequisite, dependent, stalled]) expect(before).not.toContain(issue);

  const board = await ask('board');
  expect(board.teams.flatMap((team: { stalled: object[] }) => team.stalled)).toContainEqual(
    expect.objectContaining({
      number: stalled,
      resume: expect.objectContaining({ files: ['services/api/refunds.ts'] }),
    }),
  );
  const { branches } = await ask('sweep', '--apply');
  expect(branches.filter(({ verdict }: { verdict: string }) => verdict !== 'keep')).toMatchObject([
    { ref: 'cloud/spike', verdict: 'stale' },
    { ref: 'web/logo', verdict: 'delete' },
  ]);
  expect(shop.branches()).toContain('cloud/spike');
  expect(shop.branches()).not.toContain('web/logo');

  shop.comment(mislabelled, '/tower team web', 'maintainer');
  shop.mergePull(currencies, 'squash');
  shop.closeIssue(prerequisite, 'completed');
  await ask('reconcile');
  expect([mislabelled, dependent].map((issue) => shop.labelsOf(issue))).toEqual([['team:web'], ['team:web']]);
  expect(await offered()).toEqual(expect.arrayContaining([mislabelled, dependent]));
});
