import { describe, expect, test } from 'vitest';
import { renderScanPage } from '../../../src/features/scan/html.js';
import { chromiumPath, useBrowser } from '../../support/browser.js';
import { change, crowdedResult, mixedResult, pair, result } from './results.js';

describe.skipIf(!chromiumPath)('the scan page in Chromium', () => {
  const open = useBrowser();

  test('groups the matrix by team, and a cell opens its files, with no script or network', async () => {
    const { page, faults } = await open(renderScanPage(await mixedResult()), { javaScriptEnabled: false });
    expect(await page.locator('[scope=rowgroup]').allInnerTexts()).toEqual(['ui', 'api', 'cloud']);
    const cell = page.getByRole('button', { name: 'Conflict: ui/cart and api/orders' });
    expect(await cell.innerText()).toBe('✕');
    await cell.click();
    const panel = page.getByRole('dialog');
    expect(await panel.locator('li code').allInnerTexts()).toEqual(['types.ts', 'package-lock.json']);
    expect(await panel.innerText()).toContain('Land ui/cart first');
    expect(await page.locator('#queue .change').allInnerTexts()).toEqual(['ui/cart', 'ui/cart-2']);
    expect(await page.locator('#out-of-lane').innerText()).toContain('ui/price.ts (owned by ui)');
    expect(faults).toEqual([]);
  });

  test('every cell lies under the heading of its column', async () => {
    const { page } = await open(renderScanPage(await mixedResult()));
    const cell = await page.getByRole('button', { name: 'Conflict: ui/cart and api/orders' }).boundingBox();
    const column = await page.locator('[scope=col][title="api/orders"]').boundingBox();
    expect(cell!.x + cell!.width / 2).toBeCloseTo(column!.x + column!.width / 2, 0);
  });

  test('works from the keyboard, as one tab stop', async () => {
    const { page, faults } = await open(renderScanPage(await mixedResult()));
    await page.locator('.matrix [tabindex="0"]').focus();
    for (const key of ['ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    expect(await page.getByRole('dialog').innerText()).toContain('types.ts');
    await page.keyboard.press('Escape');
    expect(await page.getByRole('dialog').count()).toBe(0);
    expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Conflict: ui/cart and api/orders');
    await page.keyboard.press('Tab');
    expect(await page.locator('#queue :focus').count()).toBe(1);
    expect(faults).toEqual([]);
  });

  test('follows light and dark, and fits a phone', async () => {
    const { page } = await open(renderScanPage(await mixedResult()), { viewport: { width: 375, height: 700 } });
    const brightness = (property: string) =>
      page.evaluate<number>(`Number(getComputedStyle(document.body).${property}.match(/\\d+/)[0])`);
    expect((await brightness('backgroundColor')) - (await brightness('color'))).toBeGreaterThan(180);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect((await brightness('color')) - (await brightness('backgroundColor'))).toBeGreaterThan(180);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  });

  test('names, titles and paths stay text', async () => {
    const odd = `"'><i>é</i></script>&amp;`;
    const pull = { number: 1, title: odd, url: 'javascript:void(0)', draft: false };
    const changes = [change(`ui/${odd}`, { pull }), change('api/b', { team: odd, teams: [odd] })];
    const pairs = [pair(`ui/${odd}`, 'api/b', { conflicts: [`${odd}\n.ts`] })];
    const { page, faults } = await open(renderScanPage(await result({ repository: odd, changes, pairs })));
    expect(await page.locator('h1').innerText()).toBe(odd);
    expect(await page.locator('#conflict .paths code').innerText()).toBe(`${odd}\\n.ts`);
    expect(await page.locator('i, a:not([href^="#"])').count()).toBe(0);
    expect(faults).toEqual([]);
  });

  test('300 changes keep every conflict, and what is left out is counted', async () => {
    const crowded = await crowdedResult();
    const document = renderScanPage(crowded);
    expect(document.length).toBeLessThan(6_000_000);
    const { page } = await open(document);
    const conflicts = page.locator('.matrix .solid');
    expect(await conflicts.count()).toBe(2 * crowded.scan.pairs.filter((each) => each.conflicts.length > 0).length);
    const routine = crowded.scan.pairs.filter(({ shared }) => shared[0] === 'package-lock.json').length;
    expect(document).toContain(`Left out: ${routine.toLocaleString('en-US')} less urgent pairs`);
    await page.locator('#next').click();
    expect(await page.locator(':popover-open').innerText()).toContain('packages/core/src/module-');
  });
});
