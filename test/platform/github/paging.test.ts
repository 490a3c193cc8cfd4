import { expect, test } from 'vitest';
import { openGitHub } from '../../../src/platform/github/forge.js';
import { ResponseCache } from '../../../src/platform/github/response-cache.js';
import { useShop } from '../../support/shop.js';

const name = { owner: 'acme', repo: 'shop' };

test.each([100, 200, 300])('a list of exactly %i issues ends, and shows the next one', async (size) => {
  const { hub, repo, asApp } = await useShop();
  for (let index = 0; index < size; index++) repo.openIssue();
  const connection = { ...asApp, cache: new ResponseCache() };
  const list = () => openGitHub(connection, name).issues.open();
  // Ends a client that would page for ever.
  hub.intercept(() => (hub.requests.length > 12 ? 'drop' : undefined));

  expect(await list()).toHaveLength(size);
  hub.clearLog();
  expect(await list()).toHaveLength(size);
  expect([hub.requests.length, hub.countedCalls()]).toEqual([size / 100, 1]);
  repo.openIssue();
  expect(await list()).toHaveLength(size + 1);
  repo.closeIssue(size + 1);
  expect(await list()).toHaveLength(size);
});

test('an issue that closes between two pages hides no other', async () => {
  const { hub, repo, asApp } = await useShop();
  for (let index = 0; index < 101; index++) repo.openIssue();
  hub.intercept(({ query }) => (query.has('after') ? repo.closeIssue(1) : undefined));
  expect((await openGitHub(asApp, name).issues.open()).at(-1)?.number).toBe(101);
  expect(repo.issue(1).state).toBe('closed');
});
