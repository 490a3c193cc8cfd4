import { createHash } from 'node:crypto';
import { PAGE_STYLES } from './html-styles.js';
import { printableLines } from './terminal.js';

/** Markup that is safe to insert. Only the `html` template makes it. */
class Html {
  readonly #markup: string;

  constructor(markup: string) {
    this.#markup = markup;
  }

  toString(): string {
    return this.#markup;
  }
}
export type { Html };

/** `false`, `null` and `undefined` give nothing, so that `${condition && html`…`}` reads well. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

function markupOf(content: Content): string {
  if (content === false || content === null || content === undefined) return '';
  if (content instanceof Html) return content.toString();
  if (typeof content === 'object') return content.map(markupOf).join('');
  return printableLines(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value, for text and for quoted attributes. An address from outside goes through `link`. */
export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Html {
  return new Html(parts.map((part, index) => part + markupOf(values[index])).join(''));
}

/** A link for a web address; for any other scheme, such as `javascript:`, the label alone. */
export function link(url: string, label: Content): Html {
  return /^https?:\/\//i.test(url) ? html`<a href="${url}" rel="noreferrer">${label}</a>` : html`${label}`;
}

export interface Page {
  title: string;
  body: Html;
  /** Our own CSS, added to the shared styles. It is not escaped. */
  styles?: string;
  /** Our own JavaScript, the only script that the page may run. It is not escaped. */
  script?: string;
}

/** A whole document, whose policy forbids it to load anything. */
export function renderPage({ title, body, styles = '', script = '' }: Page): string {
  const scriptHash = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; base-uri 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Html(PAGE_STYLES + styles)}</style>
</head>
<body>
${body}
<script>${new Html(script)}</script>
</body>
</html>
`.toString();
}
