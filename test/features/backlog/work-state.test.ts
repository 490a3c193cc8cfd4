import fc from 'fast-check';
import { expect, test } from 'vitest';
import { issuesInBranch } from '../../../src/analysis/lanes/change-team.js';
import { branchNameFor } from '../../../src/features/backlog/work-state.js';
import { repoOfRemote } from '../../../src/platform/github/address.js';

test.each([
  ['Add the cart', 'ui-team', 'ui-team/issue-7-add-the-cart'],
  ['Café: `$(menu)`', 'UI Team', 'ui-team/issue-7-cafe-menu'],
  ['404 page', 'ui', 'ui/issue-7-page'],
  ['購入', 'ui', 'ui/issue-7'],
  ['Add the cart', undefined, 'squad/7-add-the-cart'],
  ['Show the number of items in the shopping basket', 'ui', 'ui/issue-7-show-the-number-of-items-in-the-shopping'],
])('the branch for %s in %s', (title, team, branch) => {
  expect(branchNameFor({ number: 7, title }, team)).toBe(branch);
});

test('a suggested branch claims its own issue and no other', () => {
  const text = fc.string({ unit: fc.constantFrom('1', '20', ' ', '-', '/', 'a', 'é', '.', 'issue'), maxLength: 60 });
  fc.assert(
    fc.property(text, fc.constantFrom('ui', 'Team 2', '班', undefined), (title, team) => {
      const branch = branchNameFor({ number: 7, title }, team);
      expect(branch).toMatch(/^[a-z\d-]+\/[a-z\d-]*[a-z\d]$/);
      expect(issuesInBranch(branch)).toEqual([7]);
    }),
    { seed: 4, numRuns: 500 },
  );
});

test.each([
  ['https://github.com/acme/shop.git', 'https://api.github.com', true],
  ['git@github.com:acme/shop.git', 'https://api.github.com', true],
  ['ssh://git@ssh.github.com:443/acme/shop', 'https://api.github.com', true],
  ['https://user:word@git.example.com/acme/shop/', 'https://git.example.com/api/v3', true],
  ['https://git.example.com/acme/shop', 'https://api.github.com', false],
  ['../acme/shop', 'https://api.github.com', false],
  ['', 'https://api.github.com', false],
])('the remote %s on %s', (url, api, found) => {
  expect(repoOfRemote(url, { GITHUB_API_URL: api })).toEqual(found ? { owner: 'acme', repo: 'shop' } : undefined);
});
