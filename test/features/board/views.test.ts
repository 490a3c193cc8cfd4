import fc from 'fast-check';
import pc from 'picocolors';
import stringWidth from 'string-width';
import { visit } from 'unist-util-visit';
import { describe, expect, it } from 'vitest';
import { renderBoardPage } from '../../../src/features/board/html.js';
import { renderBoardIssue } from '../../../src/features/board/markdown.js';
import { renderBoard } from '../../../src/features/board/terminal.js';
import { chromiumPath, useBrowser } from '../../support/browser.js';
import { parseMarkdown } from '../../support/markdown.js';
import { boardOf, item, waitingFor } from './fixtures.js';

const PIECES = [
  '|',
  '\\',
  '`',
  '```',
  '\n',
  '\r',
  '"]',
  '-->',
  '<!--',
  '<b>',
  '@maintainer',
  '#7',
  '%%{',
  ';',
  ' ',
  'direction TB',
  '[a](b)',
  '$$',
  '😀',
];
const awkward = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ maxLength: 3 })), { maxLength: 8 })
  .map((parts) => parts.join(''));

function crowded(title: string) {
  const teams = ['ui', 'api', 'data', 'docs'];
  const items = Array.from({ length: 1200 }, (_, index) =>
    item(index + 1, {
      title,
      reason: title,
      teams: [teams[index % 4] ?? ''],
      ...(index >= 400 && waitingFor(index - 399)),
    }),
  );
  return boardOf(items, teams);
}

describe("the board's issue", () => {
  it('keeps any title inside its cell and its node, and mentions nobody', () => {
    const property = fc.property(awkward, (title) => {
      const body = renderBoardIssue(boardOf([item(1, { title }), item(2, { title, reason: title, ...waitingFor(1) })]));
      const found = { cells: [] as number[], graphs: [] as string[], links: 0, html: 0 };
      visit(parseMarkdown(body), (node) => {
        if (node.type === 'tableRow') found.cells.push(node.children.length);
        if (node.type === 'code') found.graphs.push(node.value);
        if (node.type === 'link') found.links += 1;
        if (node.type === 'html') found.html += 1;
        if (node.type === 'text') expect(node.value).not.toMatch(/@\w|#\d/);
      });
      const label = String.raw`\["(?:[\p{L}\p{N} ]|#\d+;)+"\]`;
      const graph = expect.stringMatching(new RegExp(`^flowchart LR\nn0${label}\nn1${label}\nn0 --> n1$`, 'u'));
      expect(found).toEqual({ cells: [3, 3, 3], graphs: [graph], links: 2, html: 1 });
      expect(found.graphs[0]).not.toContain('direction');
    });
    fc.assert(property, { seed: 4, numRuns: 100 });
  });

  it.each(['Task', '😀'.repeat(200)])("fits GitHub's and Mermaid's limits, and keeps every team (%#)", (title) => {
    const body = renderBoardIssue(crowded(title));
    const graph = /```mermaid\n([^`]+)```/.exec(body)?.[1] ?? '';
    const edges = graph.split('-->').length - 1;
    expect(Buffer.byteLength(body)).toBeLessThan(65_536);
    expect(graph.length).toBeLessThan(50_000);
    expect(edges).toBeGreaterThan(0);
    expect(edges).toBeLessThan(500);
    expect(body).toContain(`and ${800 - edges} more dependencies`);
    expect(body.match(/200 blocked, 100 ready/g)).toHaveLength(4);
  });
});

it('fits a crowded board on one screen, with each state of each team', () => {
  const text = renderBoard(crowded('Task\u001b[2J'), { colors: pc.createColors(false), columns: 80 });
  const lines = text.split('\n');
  expect(lines.length).toBeLessThanOrEqual(40);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(80);
  expect(text).toMatch(/docs {2}200 blocked, 100 ready\n {2}blocked[^]+ready[^]+Not every row/);
  expect(text).not.toContain('\u001b');
});

describe.skipIf(!chromiumPath)('the page', () => {
  const open = useBrowser();

  it('shows titles as text, fits a phone, and follows the colour scheme', async () => {
    const title = '<img src=x> & "quotes"';
    const document = renderBoardPage(boardOf([item(1, { title }), item(2, { teams: [], idle: true })]));
    const { page, faults } = await open(document, { viewport: { width: 360, height: 700 } });
    expect(await page.locator('.team li').allInnerTexts()).toEqual([
      expect.stringContaining(title),
      expect.stringContaining('idle'),
    ]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await background()).not.toBe(light);
    expect(faults).toEqual([]);
  });

  it("shows all of one team's rows, and finds a branch", async () => {
    const { page, faults } = await open(renderBoardPage(crowded('Work')));
    await page.getByLabel('Team', { exact: true }).selectOption('api');
    expect(await page.locator('.team:visible h2').allInnerTexts()).toEqual(['api']);
    expect(await page.locator('.team li:visible').count()).toBe(300);
    await page.getByLabel('Search').fill('ui/issue-1198');
    expect(await page.locator('.team li:visible a').allInnerTexts()).toEqual(['#1198']);
    expect(faults).toEqual([]);
  });
});
