import { expect, test } from 'vitest';
import { openGitHub } from '../../../src/platform/github/forge.js';
import { useFakeGitHub } from '../../support/github/use.js';

test("a reader's token is told that it is the one that lacks access", async () => {
  const hub = await useFakeGitHub();
  hub.createRepository('acme/shop', { empty: true });
  const { people } = openGitHub({ apiUrl: hub.url, token: hub.tokenFor('reader') }, { owner: 'acme', repo: 'shop' });
  await expect(people.canWrite('maintainer')).rejects.toThrow("the token's owner may only read this repository");
});
