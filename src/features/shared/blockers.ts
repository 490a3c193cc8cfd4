import type { Assessment } from '../../analysis/assessment/assessment.js';
import { awaited } from '../../analysis/dependencies/dependencies.js';
import { referenceText } from '../../platform/forge/references.js';
import { type Content, html, link } from '../../util/text/html.js';
import { printable } from '../../util/text/terminal.js';

/** Something unfinished that an issue or pull request waits for. */
export interface Blocker {
  name: string;
  /** `null` where it cannot be read. */
  title: string | null;
  state: string;
  url: string;
}

export function blockersOf(number: number | null | undefined, { hosted }: Pick<Assessment, 'hosted'>): Blocker[] {
  if (!hosted || !number) return [];
  const { forge, repository } = hosted;
  return awaited(hosted.dependencies.get(number)).map(({ reference, title = null, state, closedAs }) => ({
    name: referenceText(reference, repository.fullName),
    title,
    state: closedAs ? `closed, ${closedAs}` : state,
    url: forge.issues.addressOf(reference, repository),
  }));
}

export function blockersHtml(blockers: readonly Blocker[] = []): Content {
  const rows = blockers.map(
    ({ name, title, state, url }) =>
      html`<li>${link(url, name)} ${printable(title ?? '')} <span class="tag quiet">${state}</span></li>`,
  );
  return rows.length > 0 && html`<ul class="blockers" aria-label="Waits for">${rows}</ul>`;
}
