import { expect, test } from 'vitest';
import { parseDecisions } from '../../../src/platform/squad/decisions.js';
import { readRoster } from '../../../src/platform/squad/roster.js';

const LOG =
  '# Decisions\n\n### 2026-01-02: Use a café queue\n\nOne.\nTwo.\n\n### 2026-01-03: Drop the cache\n\nThree.\n';
const ROSTER = '## Members\n\n| Name | Role |\n|---|---|\n| Café | Lead |\n';

test.each([
  ['no-break spaces', (text: string) => text.replaceAll(' ', '\u00a0')],
  ['lone CRs', (text: string) => text.replaceAll('\n', '\r')],
  ['decomposed accents', (text: string) => text.normalize('NFD')],
])('a log and a roster with %s read as clean ones', async (_, saved) => {
  expect(parseDecisions('decisions.md', saved(LOG)).decisions).toMatchObject([
    { title: 'Use a café queue', text: 'One.\nTwo.' },
    { title: 'Drop the cache' },
  ]);
  expect((await readRoster({ read: async () => saved(ROSTER) })).members).toMatchObject([
    { name: 'Café', role: 'Lead' },
  ]);
});
