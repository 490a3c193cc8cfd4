import { expect, test } from 'vitest';
import { openGitHub } from '../../../src/platform/github/forge.js';
import { useShop } from '../../support/shop.js';

test('a transferred issue keeps the number by which it was asked for', async () => {
  const { hub, repo, asApp } = await useShop();
  repo.openIssue({ title: 'Stayed' });
  const newHome = hub.createRepository('acme/other');
  newHome.openIssue({ title: 'Moved' });
  hub.intercept(({ path }) =>
    path.endsWith('/shop/issues/7')
      ? { status: 301, headers: { location: `${hub.url}/repos/acme/other/issues/1` }, body: { message: 'Moved' } }
      : undefined,
  );
  const reader = openGitHub(asApp, { owner: 'acme', repo: 'shop' });
  expect(await reader.issues.get(7)).toMatchObject({ number: 7, title: 'Moved' });
});
