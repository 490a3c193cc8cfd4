import { expect, it } from 'vitest';
import type { Repository } from '../../../src/platform/forge/model.js';
import { needsConsent } from '../../../src/features/subscriptions/source.js';

function repository(fullName: string, visibility: Repository['visibility']): Repository {
  return { fullName, visibility, url: '', cloneUrl: '', defaultBranch: 'main', hasIssues: true, archived: false };
}

it.each([
  ['public', 'other/shop', 'public', false],
  ['private', 'Acme/shop', 'private', false],
  ['internal', 'acme/shop', 'private', false],
  ['private', 'acme/shop', 'internal', true],
  ['internal', 'acme/shop', 'public', true],
  ['private', 'other/shop', 'private', true],
] as const)('a %s source of acme, into %s (%s), needs consent: %s', (source, name, visibility, expected) => {
  expect(needsConsent(repository('acme/orders', source), repository(name, visibility))).toBe(expected);
});
