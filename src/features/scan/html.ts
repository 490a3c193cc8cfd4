import type { Assessment } from '../../analysis/assessment/assessment.js';
import { describeCoverage } from '../../analysis/assessment/coverage.js';
import { errorsIn } from '../../util/problem.js';
import { type Html, html, renderPage } from '../../util/text/html.js';
import { printable } from '../../util/text/terminal.js';
import { SCAN_SCRIPT, SCAN_STYLES } from './html-assets.js';
import { findingCards, problemsCard } from './html-findings.js';
import { planMatrix, renderMatrix } from './html-matrix.js';
import { changePanel, pairPanel } from './html-panels.js';
import { changeButton, type View } from './html-parts.js';
import { foldedPairs, overview, uncheckedLanes } from './wording.js';

/** Shared among the panels, so that a small scan lists every path and a huge one still opens. */
const PATHS_IN_PANELS = 60_000;

/** One self-contained page: the conflict matrix, the queue, and what to do. */
export function renderScanPage(assessment: Assessment): string {
  const { scan, changes } = assessment;
  const view = { assessment, panels: new Map(changes.map(({ ref }, index) => [ref, `change-${index}`])) };
  const matrix = planMatrix(view);
  const mostPaths = Math.max(10, Math.floor(PATHS_IN_PANELS / (matrix.cells.size + changes.length)));
  const repository = printable(scan.repository);
  const folded = foldedPairs(assessment);
  const broken = errorsIn(scan.problems).length > 0;
  const body = html`<header><p class="brand">Squad Tower</p><h1>${repository}</h1><p class="muted">${overview(assessment)}</p></header>
<main>
${broken && problemsCard(view)}
<nav class="tiles" aria-label="Summary">${tiles(assessment)}</nav>
<div class="top"><section class="card"><h2>Conflict matrix</h2>${renderMatrix(matrix, view)}</section>${queueCard(view)}</div>
<div class="findings">${findingCards(view)}${!broken && problemsCard(view)}</div>
</main>
<footer><p>${uncheckedLanes(assessment)}</p><p>${folded.length > 0 && `Also: ${folded.join('; ')}.`}</p></footer>
${Array.from(matrix.cells, ([ranked, id]) => pairPanel(id, ranked, mostPaths, view))}
${changes.map((change) => changePanel(change, mostPaths, view))}`;
  return renderPage({ title: `${repository} · Squad Tower`, body, styles: SCAN_STYLES, script: SCAN_SCRIPT });
}

function tile(id: string, tone: string, { length }: readonly unknown[], noun: string, rest: string): Html {
  const content = html`<b>${length.toLocaleString('en-US')}</b> ${noun}${length !== 1 && 's'} ${rest}`;
  if (length === 0) return html`<p class="card tile quiet">${content}</p>`;
  return html`<a class="card tile ${tone}" href="#${id}">${content}</a>`;
}

function tiles({ findings, changes, queue }: Assessment): Html[] {
  const ofKind = (kind: string): Assessment['findings'] => findings.filter(({ detector }) => detector.kind === kind);
  const sharedFiles = ofKind('overlap').flatMap(({ paths }) => paths);
  const ofTeams = [
    tile('out-of-lane', 'bad', ofKind('out-of-lane'), 'change', 'out of lane'),
    tile('overlap', 'warn', sharedFiles, 'file', 'that teams share'),
  ];
  return [
    tile('conflict', 'bad', ofKind('conflict'), 'pair', 'in conflict'),
    ...(ofKind('breakage').length > 0
      ? [tile('breakage', 'bad', ofKind('breakage'), 'breakage', 'between changes')]
      : []),
    // A zero would pass lanes that applied to no change.
    ...(changes.some(({ team }) => team !== null) ? ofTeams : []),
    tile('base-conflict', 'warn', ofKind('base-conflict'), 'change', 'in conflict with the base'),
    tile('queue', 'good', queue, 'change', 'in the queue'),
  ];
}

function queueCard(view: View): Html {
  const { queue, scan } = view.assessment;
  const base = printable(scan.base);
  const steps = queue.map((change) => {
    const title = change.pull && html`<p class="muted">${printable(change.pull.title)}</p>`;
    return html`<li>${changeButton(change, view)}${title}</li>`;
  });
  const hint =
    queue.length > 0 ? `Each is ready, and merges cleanly into ${base} in turn.` : `Nothing can land in ${base} yet.`;
  return html`<section class="card good" id="queue"><h2>Queue</h2><p class="muted">${hint} ${describeCoverage(view.assessment)}</p><ol class="rows list">${steps}</ol></section>`;
}
