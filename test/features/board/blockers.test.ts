import { forgeOf } from '../../../src/engine/open-forge.js';
import { expect, test } from 'vitest';
import { blockersOf } from '../../../src/features/shared/blockers.js';

test('a blocker has its title, state and address, in any repository of the same host', async () => {
  const prerequisites = [
    { reference: { repository: 'acme/shop', number: 2 }, state: 'done' },
    { reference: { repository: 'acme/shop', number: 3 }, title: 'Money', state: 'abandoned', closedAs: 'unmerged' },
    { reference: { repository: 'other/lib', number: 4 }, state: 'unreadable' },
  ];
  const repository = { fullName: 'acme/shop', url: 'https://git.example.com/acme/shop' };
  const forge = await forgeOf({
    connection: { apiUrl: 'https://git.example.com/api/v3', token: 't' },
    repo: { owner: 'acme', repo: 'shop' },
  });
  const hosted = { forge, repository, dependencies: new Map([[1, { prerequisites, waiting: true }]]) };
  expect(blockersOf(1, { hosted } as any)).toEqual([
    { name: '#3', title: 'Money', state: 'closed, unmerged', url: 'https://git.example.com/acme/shop/issues/3' },
    { name: 'other/lib#4', title: null, state: 'unreadable', url: 'https://git.example.com/other/lib/issues/4' },
  ]);
});
