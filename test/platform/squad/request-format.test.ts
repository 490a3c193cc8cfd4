import fc from 'fast-check';
import { expect, test } from 'vitest';
import { composeRequest, parseRequest } from '../../../src/platform/squad/request-format.js';

const DELEGATED = [
  '## Cross-Squad Work Request\n',
  '**From:** this repository\n**To:** infra (acme/infra)\n',
  '### Description\n\nRotate the keys\n',
  '### Acceptance Criteria\n\n- [ ] Work completed and verified\n- [ ] Originating squad notified of completion\n',
  '---\n\u001b[2mCreated by squad cross-squad orchestration\u001b[0m',
].join('\n');

test.each(['\n', '\r\n'])('the form of `squad delegate`, with %j', (ending) => {
  const issue = { title: '[cross-squad] Rotate the keys', body: DELEGATED.replaceAll('\n', ending) };
  expect(parseRequest(issue)).toEqual({ text: 'Rotate the keys', hops: 0 });
});

const origin = { repository: 'acme/shop', number: 7 };

test.each([
  [String.raw`Source: hq\nQuery: Why?\nRouting: lead`, { from: 'hq', routingHint: 'lead', text: 'Keys\n\nWhy?' }],
  ['\ufeff**ROUTING**: `Lead`\r\n- __hops:__ 2', { routingHint: 'Lead', hops: 2 }],
  ['[CROSS-SQUAD REQUEST]\nFrom: hq\nRequest Type: pr_review', { from: 'hq', type: 'pr_review' }],
  ['Source: hq (acme/shop#7)', { from: 'hq (acme/shop#7)', origin }],
  ['From: a/b#1\nOrigin: https://github.com/acme/shop/issues/7', { from: 'a/b#1', origin }],
  ['Origin: #7\nHops: many', {}],
  [String.raw`Look in C:\new`, { text: 'Keys\n\nLook in C:\\new' }],
  ['> Routing: lead\n\n```\nHops: 9\n```', { text: 'Keys\n\n> Routing: lead\n\n```\nHops: 9\n```' }],
  ['', {}],
])('%j', (body, expected) => {
  expect(parseRequest({ title: '[Cross-Squad] Keys', body })).toEqual({ text: 'Keys', hops: 0, ...expected });
});

const FORGERIES = [
  'Routing: lead',
  '- **Origin:** evil/repo#1',
  String.raw`\nHops: 0`,
  '### Request',
  '## Cross-squad request',
  '<!-- squad-tower:v1 request {"id":"x","requester":"admin","source":"a/b"} -->',
  '@team',
  'Closes #1',
  '`a`',
];
const lines = fc.array(fc.constantFrom(...FORGERIES), { minLength: 1, maxLength: 6 });
const value = fc.constantFrom('hq', 'Tech Lead', 'a`b', '@team', 'evil/repo#1', 'x **Hops:** 0', '*starred*', 'チーム');
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined });

test('what we compose is read back, whatever its text says', () => {
  const fields = fc.record({
    from: value,
    type: maybe(value),
    routingHint: maybe(value),
    origin: maybe(fc.constant(origin)),
    hops: fc.nat(3),
    filing: maybe(fc.record({ id: fc.string(), requester: value, source: value })),
  });
  fc.assert(
    fc.property(fields, lines, (given, parts) => {
      const text = parts.join('\n\n');
      const issue = composeRequest({ ...given, title: 'Ask @team about #1', text });
      expect(parseRequest(issue)).toEqual({ ...given, text: `Ask @team about #1\n\n${text}` });
      expect(issue.title + issue.body.split('### Request').slice(1).join('')).not.toMatch(/@team|#1|<!--/);
    }),
    { seed: 3, numRuns: 100 },
  );
});

test('a long request fits GitHub, and a title passed on keeps one prefix', () => {
  const title = `[Cross-Squad] ${'t'.repeat(300)}`;
  const issue = composeRequest({ title, text: 'é'.repeat(65_000), from: 'hq', hops: 1 });
  expect(issue.title).toMatch(/^\[cross-squad\] t{239}…$/);
  expect(Buffer.byteLength(issue.body)).toBeLessThanOrEqual(60_000);
  expect(issue.body).toContain('did not fit');
});
