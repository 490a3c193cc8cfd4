import pc from 'picocolors';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { renderScan } from '../../../src/features/scan/terminal.js';
import type { ScanResult } from '../../../src/analysis/changes/types.js';
import { change, crowdedResult, mixedResult, pair, result } from './results.js';

function render(scan: ScanResult, columns = 120, colour = false) {
  return renderScan(scan, { colors: pc.createColors(colour), columns });
}

test('says what to do, conflicts first, and folds the rest into counts', () => {
  expect(render(mixedResult())).toMatchInlineSnapshot(`
    "acme/shop: 6 changes, 3 teams, base main at bbbbbbb

    Resolve 1 conflict between changes
      Land ui/cart (ui), then update api/orders (api)
        ✗ types.ts

    Bring 1 change back in lane: leave these paths to their owners
      api/prices (api)  ui/price.ts, owned by ui

    Agree on 1 file that different teams change
      flags.ts  ui/cart (ui) and api/prices (api)

    Update 1 change in conflict with main
      cloud/old (cloud)  cloud/main.tf

    Land 3 changes in this order, and each merges cleanly
      ui/cart → ui/cart-2 → api/prices (out of lane)

    Built on other branches
      ui/cart-2 contains the commits of ui/cart

    Already landed: cloud/done.
    Also: 1 pair with conflicts only in merge=union files (GitHub blocks them, a local merge clears them); 1 pair sharing
    files that merge cleanly; 1 pair sharing only lock files or Squad state.
    See everything with --html FILE or --json."
  `);
});

const crowded = crowdedResult();

test.each([40, 60, 80, 120, 250])('300 changes fit 40 lines of %i columns', (columns) => {
  const text = render(crowded, columns, true);
  const lines = text.split('\n');
  expect(lines.length).toBeLessThanOrEqual(40);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
  for (const action of ['Resolve', 'Bring', 'Agree', 'Update', 'Land 43']) expect(text).toContain(action);
  expect(text).toContain('✗');
});

test('the conflicts shown and the count of the rest add up', () => {
  const text = render(crowded);
  const total = crowded.pairs.filter(({ conflicts }) => conflicts.length > 0).length;
  expect(text).toContain(`Resolve ${total} conflicts`);
  expect(text).toContain(`and ${total - (text.split('✗').length - 1)} more`);
});

test('conflicts across teams come before those within one, and lock files last', () => {
  const text = render(
    result({
      changes: ['api/a', 'api/b', 'ui/c'].map((ref) => change(ref)),
      pairs: [
        pair('api/a', 'ui/c', { conflicts: ['yarn.lock'] }),
        pair('api/a', 'api/b', { conflicts: ['within.ts'] }),
        pair('api/b', 'ui/c', { conflicts: ['across.ts'] }),
      ],
    }),
  );
  expect(text.match(/(?<=✗ ).*/g)).toEqual(['across.ts', 'within.ts', 'yarn.lock']);
});

test('a pair that conflicts in one order only is told the other order, with nothing to update', () => {
  const changes = [change('api/a'), change('ui/b')];
  const pairs = [pair('api/a', 'ui/b', { conflicts: ['moved.ts'] })];
  const text = render(result({ changes, pairs, landingOrder: ['ui/b', 'api/a'] }));
  expect(text).toContain('Land ui/b (ui) before api/a (api)');
});

test('lanes are called clear only when they were checked', () => {
  const changes = [change('ui/a')];
  const problems = [{ severity: 'error' as const, file: '.squad/streams.json', line: 3, message: 'not JSON' }];
  expect(render(result({ changes }))).toContain('nothing is out of lane');
  expect(render(result({ changes: [change('fix')] }))).not.toContain('nothing is out of lane');
  expect(render(result({ changes, problems }))).not.toContain('nothing is out of lane');
  expect(render(result({ changes, problems }))).toContain('.squad/streams.json:3: not JSON');
});

test('a repository without changes or teams is told so', () => {
  expect(render(result())).toContain('No open change was found');
  expect(render(result({ teams: [], changes: [change('fix')] }))).toContain('squad-tower init');
});

test('a path cannot start a line or drive the terminal', () => {
  const text = render(result({ changes: [change('ui/a', { baseConflicts: ['a\nb\u001b[2Jé.ts'] })] }));
  expect(text).toContain('a\\nb\\u001b[2Jé.ts');
});

test('a change that has landed is not asked back into its lane', () => {
  const violations = [{ path: 'ui/price.ts', owners: ['ui'] }];
  const text = (landed: boolean) => render(result({ changes: [change('api/prices', { violations, landed })] }));
  expect(text(false)).toContain('ui/price.ts');
  expect(text(true)).not.toContain('ui/price.ts');
});
