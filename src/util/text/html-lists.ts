import { type Content, type Html, html } from './html.js';
import { printable } from './terminal.js';

export function pathCode(path: string): Html {
  return html`<code>${printable(path)}</code>`;
}

/** The first `most` items, and the rest folded away under their count. */
export function foldedItems<T>(items: readonly T[], most: number, render: (item: T) => Content): Content {
  const list = (part: readonly T[]): Html =>
    html`<ul class="paths">${part.map((item) => html`<li>${render(item)}</li>`)}</ul>`;
  const rest = items.slice(most);
  return [
    items.length > 0 && list(items.slice(0, most)),
    rest.length > 0 &&
      html`<details><summary class="more">and ${rest.length.toLocaleString('en-US')} more</summary>${list(rest)}</details>`,
  ];
}
