import { expect, test } from 'vitest';
import { newestFirst, parseDecisions, withoutRepeats } from '../../../src/platform/squad/decisions.js';
import { stackOf } from '../../../src/platform/squad/stack.js';

const parse = (text: string, file = '.squad/decisions.md') => parseDecisions(file, text).decisions;

test.each([
  ['an empty log', '# Squad Decisions\n## Active Decisions\nNone.\n## Governance\n- Agree first', []],
  ['timestamps', '# Log\n### 2026-01-02T03:04:05Z: A\nx\n### 2026-01-03T03-04-05: B\n', ['A', 'B']],
  ['mixed levels', '## 2026-01-02: A\nx\n### Rollout\ny\n### 2026-01-03: B\nz', ['A', 'B']],
  ['undated', '# Log\n## Storage\n### A\nx\n### B\ny\n## Governance\nz', ['A', 'B']],
  ['numbered', '## Active Decisions\n### 1. A\nx\n### 2. B\ny', ['A', 'B']],
  ['records', '## Design\n### Data\n#### ADR-001: A\nx\n#### ADR-002: B\ny', ['ADR-001: A', 'ADR-002: B']],
  ['parts', '## Decision: A\n### Context\nx\n### Decision\ny\n## Decision: B\n### Context\nz', ['A', 'B']],
  ['pros and cons', '## A\nx\n### Pros\ny\n### Cons\nz\n## B\n### Motivation\nx\n### Approach\ny', ['A', 'B']],
  ['MADR', '## A\n### Decision Drivers\nx\n### Considered Options\ny\n### Decision Outcome\nz', ['A']],
  ['a status', '## A\n**Status:** Accepted\n### Migration\nx\n## B\n- Status: proposed\n### Costs\ny', ['A', 'B']],
  ['parts at the same level', '### A\n### Context\nx\n### Decision\ny\n### B\nz', ['A', 'B']],
  [
    'a report at its level',
    '### A\n**By:** x\n### Root Cause Analysis\ny\n### Proposed Fixes\nz\n### B\nw',
    ['A', 'B'],
  ],
  ['parts above it', '### A\n**By:** x\n## For the lead\ny\n### Detail\nz\n## Later\nt\n### B\n**By:** x', ['A', 'B']],
  ['an appended file', '# Log\n### A\nx\n### Merged: b.md\n\n# B\ny\n## Costs\n### Quota\nz', ['A', 'B']],
  ['fences', '### A\n````md\n```\n### X\n```\n````\n~~~\n### Y\n~~~\n<!--\n### Z\n-->\n### B', ['A', 'B']],
  ['an unclosed fence', '### A\n```\ncode\n### B\nx', ['A', 'B']],
])('finds the entries in %s, with either line ending', (_, text, titles) => {
  expect(parse(text).map(({ title }) => title)).toEqual(titles);
  expect(parse(text.replaceAll('\n', '\r\n'))).toEqual(parse(text));
});

test('dates come from the heading, a Date line or the day above', () => {
  const log = '## Old\nx\n## A (2026-01-01)\nx\n## B\n**Date:** 2026-03-01\n## 2026-02-01\n### C\nx';
  expect(newestFirst(parse(log)).map(({ title }) => title)).toEqual(['B', 'C', 'A', 'Old']);
});

test.each([
  ['spacing', '### A\nx  y\n### A\n\nx\ny\n---', ['x  y']],
  ['a note added to one copy', '### A\nx\n### a\nx\nDone.', ['x\nDone.']],
  ['a copy without its date', '### A\nx\n### 2026-01-01: A\nx', ['x']],
  ['two directives of one day', '### 2026-01-01: A\nUse v1\n### 2026-01-01: A\nUse v12', ['Use v1', 'Use v12']],
  ['two days', '### 2026-01-01: A\nx\n### 2026-01-02: A\nx', ['x', 'x']],
])('lists each entry once, given %s', (_, log, texts) => {
  expect(withoutRepeats(parse(log)).map(({ text }) => text)).toEqual(texts);
});

test('a file in the inbox is one decision, with or without a title', () => {
  const file = '.squad/decisions/inbox/lead-queues.md';
  expect(parse('# Queues\n## Context\nx\n## Plan\ny', file)).toMatchObject([{ title: 'Queues' }]);
  expect(parse('Use queues.', file)).toMatchObject([{ title: 'lead-queues', text: 'Use queues.' }]);
});

test.each([
  ['- **Stack:** Go, Postgres (15, 16) + Redis', ['Go', 'Postgres (15, 16)', 'Redis']],
  ['| **Tech Stack** | C#, .NET |', ['C#', '.NET']],
  ['- **Stack:**\n  - Rust\n  - UI: Svelte\n- **Owner:** maintainer', ['Rust', 'Svelte']],
  ['- **Stack:** {languages, frameworks}', []],
])('reads the stack from %j', (context, stack) => {
  expect(stackOf(`# Team\n## Project Context\n${context}\n## Other\n- Stack: no`)).toEqual(stack);
});
