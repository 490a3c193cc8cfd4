import { type Content, type Html, html } from './html.js';
import { printable } from './terminal.js';

export function pathCode(path: string): Html {
  return html`<code>${printable(path)}</code>`;
}

/** The first `most` items, and a count of the rest. */
export function listItems<T>(items: readonly T[], most: number, render: (item: T) => Content): Html {
  const left = items.length - most;
  const more =
    left > 0 && html`<li class="muted">and ${left.toLocaleString('en-US')} more, which <code>--json</code> lists</li>`;
  return html`${items.slice(0, most).map((item) => html`<li>${render(item)}</li>`)}${more}`;
}
