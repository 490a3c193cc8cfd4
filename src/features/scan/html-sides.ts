import type { Place } from '../../analysis/assessment/places.js';
import { type Content, type Html, html } from '../../util/text/html.js';
import { pathCode } from '../../util/text/html-lists.js';
import { hueOf, type View } from './html-parts.js';
import { hasLines, NO_LINES, numberedLines, sideHeading } from './wording.js';

function placeHtml(place: Place, view: View): Html {
  const path = pathCode(place.path);
  if (!hasLines(place)) return html`<p class="file">${path} <span class="muted">(${NO_LINES})</span></p>`;
  const base = place.sides[0]?.change?.base ?? '';
  const sides = place.sides
    .toSorted((a, b) => (b.change && a.change ? (a.change.pull?.number ?? 0) - (b.change.pull?.number ?? 0) : 0))
    .map((side) => {
      const lines = numberedLines(side).map(([number, text]) => html`<span data-line="${number}">${text}</span>`);
      return html`<figure class="${hueOf(side.change?.team ?? null, view)}"><figcaption>${sideHeading(side, base)}</figcaption>${lines.length > 0 && html`<pre>${lines}</pre>`}</figure>`;
    });
  return html`<p class="file">${path}</p><div class="sides">${sides}</div>`;
}

/** Each conflicting file, with the two versions of its lines side by side. */
export function sidesHtml(places: readonly Place[], view: View): Content {
  return places.map((place) => placeHtml(place, view));
}
