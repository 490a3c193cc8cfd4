import pc from 'picocolors';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { renderScan } from '../../../src/features/scan/terminal.js';
import { change, crowdedResult, mixedResult, pair, result } from './results.js';

async function render(scan: ReturnType<typeof result>, columns = 120, colour = false) {
  return renderScan(await scan, { colors: pc.createColors(colour), columns });
}

test('says what to do, conflicts first, and folds the rest into counts', async () => {
  expect(await render(mixedResult())).toMatchInlineSnapshot();
});

const crowded = crowdedResult();

test.each([40, 60, 80, 120, 250])('300 changes fit 40 lines of %i columns', async (columns) => {
  const text = await render(crowded, columns, true);
  const lines = text.split('\n');
  expect(lines.length).toBeLessThanOrEqual(40);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(columns);
  for (const action of ['Resolve', 'Bring', 'Agree', 'Update', 'Land 39']) expect(text).toContain(action);
  expect(text).toContain('✗');
});

test('the conflicts shown and the count of the rest add up', async () => {
  const text = await render(crowded);
  const total = (await crowded).scan.pairs.filter(({ conflicts }) => conflicts.length > 0).length;
  expect(text).toContain(`Resolve ${total} conflicts`);
  expect(text).toContain(`and ${total - (text.match(/! .* conflicts with/g)?.length ?? 0)} more`);
});

test('conflicts across teams come before those within one, and lock files last', async () => {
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
  expect(text.match(/(?<=: )\S+(?=\.$)/gm)).toEqual(['across.ts', 'within.ts', 'yarn.lock']);
});

test('a pair that conflicts in one order only is told the other order, with nothing to update', async () => {
  const changes = [change('api/a'), change('ui/b')];
  const pairs = [pair('api/a', 'ui/b', { conflicts: ['moved.ts'] })];
  const text = await render(result({ changes, pairs, queue: ['ui/b', 'api/a'] }));
  expect(text).toContain('Land ui/b first: in that order both merge cleanly');
});

test('lanes are called clear only when they were checked', async () => {
  const changes = [change('ui/a')];
  const problems = [{ severity: 'error' as const, file: '.squad/streams.json', line: 3, message: 'not JSON' }];
  expect(await render(result({ changes }))).toContain('nothing is out of lane');
  expect(await render(result({ changes: [change('fix')] }))).not.toContain('nothing is out of lane');
  expect(await render(result({ changes, problems }))).not.toContain('nothing is out of lane');
  expect(await render(result({ changes, problems }))).toContain('.squad/streams.json:3: not JSON');
});

test('a repository without changes or teams is told so', async () => {
  expect(await render(result())).toContain('No open change was found');
  expect(await render(result({ teams: [], changes: [change('fix')] }))).toContain('squad-tower init');
});

test('a path cannot start a line or drive the terminal', async () => {
  const text = await render(result({ changes: [change('ui/a', { baseConflicts: ['a\nb\u001b[2Jé.ts'] })] }));
  expect(text).toContain('a\\nb\\u001b[2Jé.ts');
});

test('a change that has landed is not asked back into its lane', async () => {
  const violations = [{ path: 'ui/price.ts', owners: ['ui'] }];
  const text = (landed: boolean) => render(result({ changes: [change('api/prices', { violations, landed })] }));
  expect(text(false)).toContain('ui/price.ts');
  expect(text(true)).not.toContain('ui/price.ts');
});
