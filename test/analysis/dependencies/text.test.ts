import { expect, test } from 'vitest';
import { keyOf, statedPrerequisites } from '../../../src/analysis/dependencies/text.js';

test.each([
  ['Depends on: #1', '#1'],
  ['depends-on: #1', '#1'],
  ['**Blocked by** #1, #2 and other/repo#3.', '#1 #2 other/repo#3'],
  ['Depends on #1 (see #9) and PR #2, unlike #8', '#1 #2'],
  ['Depends on https://github.com/other/repo/pull/4/files', 'other/repo#4'],
  ['Depends on [the types](https://github.com/acme/shop/issues/4)', '#4'],
  ['- Depends on #1\n- See #9', '#1'],
  ['Depends on:\r\n- [ ] #1 like #9\r\n- [x] Types: #2\r\n\r\nSee #9', '#1 #2'],
  ['## Depends on\n\n1. #1\n2. #2\n\n## Related\n\n- #9', '#1 #2'],
  ['- Blocked by:\n  - #1\n  - #2\n- #9', '#1 #2'],
  ['Depends on:\n#1\n#2', '#1 #2'],
  ['Depends on #1. Depends on ACME/Shop#1', '#1'],
  ['`Depends on #9`\n\n> Depends on #9\n\n```\nDepends on #9\n```\n<!-- Depends on #9 -->\n\n~~Depends on #9~~', ''],
  ['No longer blocked by #9, and not blocked by #8', ''],
  ['It depends on the weather, see #9', ''],
])('%j names %j', (body, expected) => {
  const found = statedPrerequisites(body, 'acme/shop').map((each) => keyOf(each).replace('acme/shop', ''));
  expect(found.join(' ')).toBe(expected);
});
