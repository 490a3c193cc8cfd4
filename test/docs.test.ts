import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, it } from 'vitest';

const root = fileURLToPath(new URL('..', import.meta.url));
const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];

interface Node {
  type: string;
  url?: string;
  value?: string;
  children?: Node[];
}

function descendants(node: Node): Node[] {
  return [node, ...(node.children ?? []).flatMap(descendants)];
}

/** A page is asked for once for each link to it. */
const parsed = new Map<string, Node[]>();

function nodesOf(markdown: string): Node[] {
  const nodes = parsed.get(markdown) ?? descendants(fromMarkdown(markdown));
  parsed.set(markdown, nodes);
  return nodes;
}

/** As GitHub names them: lower case, without punctuation, and numbered from the second of one name. */
function anchorsIn(markdown: string): string[] {
  const slugs = nodesOf(markdown)
    .filter(({ type }) => type === 'heading')
    .map((heading) =>
      descendants(heading)
        .map(({ value }) => value ?? '')
        .join('')
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

function brokenLinks(page: string, markdown: string): string[] {
  return nodesOf(markdown)
    .flatMap(({ url }) => (url === undefined || URL.canParse(url) ? [] : [url]))
    .filter((url) => {
      const [path, anchor] = url.split('#').map(decodeURIComponent);
      const target = path ? resolve(root, dirname(page), path) : undefined;
      if (target && !existsSync(target)) return true;
      if (!anchor) return false;
      return !anchorsIn(target ? readFileSync(target, 'utf8') : markdown).includes(anchor);
    });
}

describe('the manual', () => {
  it.each(pages)('%s links only to files and headings that exist', (page) => {
    expect(brokenLinks(page, readFileSync(join(root, page), 'utf8'))).toEqual([]);
  });

  it('has every page in its index', () => {
    const index = readFileSync(join(root, 'docs/README.md'), 'utf8');
    const listed = nodesOf(index).flatMap(({ url }) => (url ? [join('docs', url)] : []));
    expect(pages.filter((page) => !page.endsWith('README.md') && !listed.includes(page))).toEqual([]);
  });

  it('has the pages that messages, comments and manifests name', () => {
    const sources = ['src', 'scripts', 'bench'].flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
        .filter((name) => /\.(ts|mjs)$/.test(name))
        .map((name) => join(folder, name)),
    );
    const named = [...sources, 'action.yml', 'app.yml', 'compose.yml', '.oxlintrc.json'].flatMap(
      (file) => readFileSync(join(root, file), 'utf8').match(/\bdocs\/[a-z/-]+\.md(#[\w-]+)?/g) ?? [],
    );
    expect(named).toContain('docs/app.md');
    expect(brokenLinks('README.md', named.map((url) => `[page](${url})`).join('\n'))).toEqual([]);
  });

  it('is checked for missing files, images and headings, but not inside code or on the web', () => {
    const markdown = [
      "# A team's `lane`",
      "# A team's `lane`",
      '[a](#a-teams-lane) [b](#a-teams-lane-1) [c](../README.md#squad-tower) [d](https://example.com) `[e](code.md)`',
      '| [f](gone.md) | ![g](gone.png) | [h](#gone) | [i](../README.md#gone) |',
    ].join('\n\n');
    expect(brokenLinks('docs/page.md', markdown)).toEqual(['gone.md', 'gone.png', '#gone', '../README.md#gone']);
  });
});
