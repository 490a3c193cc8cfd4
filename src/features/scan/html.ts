import { describeProblem, errorsIn } from '../../util/problem.js';
import { type Content, type Html, html, renderPage } from '../../util/text/html.js';
import { printable } from '../../util/text/terminal.js';
import { count } from '../../util/text/words.js';
import { SCAN_SCRIPT, SCAN_STYLES } from './html-assets.js';
import { type Matrix, planMatrix, renderMatrix } from './html-matrix.js';
import { changePanel, pairPanel, violationList } from './html-panels.js';
import { changeButton, listItems, pathCode, type View } from './html-parts.js';
import { rank, workFirst } from '../../analysis/changes/pairs.js';
import { adviceFor, baseOf, foldedPairs, overview, shortNameOf, uncheckedLanes } from './ranking-words.js';
import type { ScannedChange, ScanResult } from '../../analysis/changes/types.js';

const MOST_ROWS = 300;
/** Shared among the panels, so that a small scan lists every path and a huge one still opens. */
const PATHS_IN_PANELS = 60_000;

/** One self-contained page: the conflict matrix, the landing order, and what to do. */
export function renderScanPage(result: ScanResult): string {
  const panels = new Map(result.changes.map((change, index) => [change, `change-${index}`]));
  const view = { result, ranking: rank(result), panels };
  const matrix = planMatrix(view);
  const mostPaths = Math.max(10, Math.floor(PATHS_IN_PANELS / (matrix.cells.size + panels.size)));
  const repository = printable(result.repository);
  const folded = foldedPairs(view.ranking);
  const broken = errorsIn(result.problems).length > 0;
  const body = html`<header><p class="brand">Squad Tower</p><h1>${repository}</h1><p class="muted">${overview(result)}</p></header>
<main>
${broken && problems(view)}
<nav class="tiles" aria-label="Summary">${tiles(view)}</nav>
<div class="top"><section class="card"><h2>Conflict matrix</h2>${renderMatrix(matrix, view)}</section>${landing(view)}</div>
<div class="findings">${findings(matrix, view)}${!broken && problems(view)}</div>
</main>
<footer><p>${uncheckedLanes(result)}</p><p>${folded.length > 0 && `Also: ${folded.join('; ')}.`}</p></footer>
${Array.from(matrix.cells, ([ranked, id]) => pairPanel(id, ranked, mostPaths, view))}
${result.changes.map((change) => changePanel(change, mostPaths, view))}`;
  return renderPage({ title: `${repository} · Squad Tower`, body, styles: SCAN_STYLES, script: SCAN_SCRIPT });
}

function tiles({ result, ranking }: View): Html[] {
  const tile = (id: string, tone: string, { length }: readonly unknown[], noun: string, rest: string): Html => {
    const content = html`<b>${length.toLocaleString('en-US')}</b> ${noun}${length !== 1 && 's'} ${rest}`;
    if (length === 0) return html`<p class="card tile quiet">${content}</p>`;
    return html`<a class="card tile ${tone}" href="#${id}">${content}</a>`;
  };
  const ofTeams = [
    tile('lanes', 'bad', ranking.outOfLane, 'change', 'out of lane'),
    tile('overlaps', 'warn', ranking.overlaps, 'file', 'that teams share'),
  ];
  return [
    tile('conflicts', 'bad', ranking.conflicts, 'pair', 'in conflict'),
    // A zero would pass lanes that applied to no change.
    ...(result.changes.some(({ team }) => team !== null) ? ofTeams : []),
    tile('behind', 'warn', ranking.behind, 'change', `in conflict with ${baseOf(ranking.behind, result)}`),
    tile('landing', 'good', ranking.landing, 'change', 'in the landing order'),
  ];
}

function landing(view: View): Html {
  const changes = view.ranking.landing;
  const base = printable(view.result.base);
  const steps = changes.map((change) => {
    const lane = change.outOfLane.length > 0 && html` <span class="tag bad">out of lane</span>`;
    const draft = change.pull?.draft && html` <span class="tag quiet">draft</span>`;
    const title = change.pull && html`<p class="muted">${printable(change.pull.title)}</p>`;
    return html`<li>${changeButton(change, view)}${lane}${draft}${title}</li>`;
  });
  const hint = changes.length > 0 ? `Each merges cleanly into ${base}, in turn.` : `Nothing can land in ${base} yet.`;
  return html`<section class="card good" id="landing"><h2>Landing order</h2><p class="muted">${hint}</p><ol class="rows list">${steps}</ol></section>`;
}

interface Card {
  id: string;
  tone: string;
  title: string;
  hint: string;
}

function card<T>({ id, tone, title, hint }: Card, items: readonly T[], row: (item: T) => Content): Content {
  if (items.length === 0) return false;
  return html`<section class="card ${tone}" id="${id}"><h2>${title}</h2><p class="muted">${hint}</p><ul class="rows list">${listItems(items, MOST_ROWS, row)}</ul></section>\n`;
}

/** A few paths, and a button to the panel that has the rest. */
function somePaths(paths: readonly string[], panel: string | undefined): Html {
  const left = paths.length - 3;
  const rest = `and ${left.toLocaleString('en-US')} more`;
  const more = panel ? html`<button class="more" popovertarget="${panel}">${rest}</button>` : rest;
  const shown = workFirst(paths).slice(0, 3);
  return html`<ul class="paths">${shown.map((path) => html`<li>${pathCode(path)}</li>`)}${left > 0 && html`<li>${more}</li>`}</ul>`;
}

function findings(matrix: Matrix, view: View): Content {
  const { conflicts, outOfLane, overlaps, behind, containing, stacked, landed } = view.ranking;
  const named = (change: ScannedChange): Html => changeButton(change, view);
  const several = (changes: readonly ScannedChange[]): Html =>
    html`<p>${changes.slice(0, 6).map((change, index) => html`${index > 0 && ', '}${named(change)}`)}${changes.length > 6 && ` and ${changes.length - 6} more`}</p>`;
  const related = [
    ...containing.map(({ change, others }) => html`${named(change)} contains the commits of ${several(others)}`),
    ...stacked.map((change) => html`${named(change)} merges into ${pathCode(change.base)}`),
  ];
  return [
    card(
      {
        id: 'conflicts',
        tone: 'bad',
        title: `Resolve ${count(conflicts.length, 'conflict')}`,
        hint: 'Once one of the two lands, the other no longer merges.',
      },
      conflicts,
      (ranked) =>
        html`${named(ranked.first)} and ${named(ranked.second)}${somePaths(ranked.conflicts, matrix.cells.get(ranked))}<p class="muted">${adviceFor(ranked)}</p>`,
    ),
    card(
      {
        id: 'lanes',
        tone: 'bad',
        title: `Bring ${count(outOfLane.length, 'change')} back in lane`,
        hint: 'Leave these paths to their owners, or add them to lanes.shared.',
      },
      outOfLane,
      (change) => html`${named(change)}${violationList(change.violations.slice(0, 3))}${moreViolations(change, view)}`,
    ),
    card(
      {
        id: 'overlaps',
        tone: 'warn',
        title: `Agree on ${count(overlaps.length, 'file')}`,
        hint: 'Different teams change these. A clean merge does not mean that the edits work together.',
      },
      overlaps,
      ({ path, changes, undecided }) =>
        html`${pathCode(path)}${undecided && html` <span class="tag warn">may yet conflict</span>`}${several(changes)}`,
    ),
    card(
      {
        id: 'behind',
        tone: 'warn',
        title: `Update ${count(behind.length, 'change')}`,
        hint: `Merge ${baseOf(behind, view.result)} into each, and resolve these paths.`,
      },
      behind,
      (change) => html`${named(change)}${somePaths(change.baseConflicts, view.panels.get(change))}`,
    ),
    card(
      {
        id: 'related',
        tone: 'quiet',
        title: 'Built on other branches',
        hint: 'These depend on work that is not in the base.',
      },
      related,
      (row) => row,
    ),
    card(
      { id: 'landed', tone: 'quiet', title: 'Already landed', hint: 'Merging these would change nothing.' },
      landed,
      named,
    ),
  ];
}

function moreViolations(change: ScannedChange, { panels }: View): Content {
  const left = change.violations.length - 3;
  return (
    left > 0 &&
    html`<button class="more" popovertarget="${panels.get(change)}">and ${count(left, 'more path')} in ${shortNameOf(change)}</button>`
  );
}

function problems({ result }: View): Content {
  const title = `Fix ${count(result.problems.length, 'problem')} in the configuration`;
  const tone = errorsIn(result.problems).length > 0 ? 'bad' : 'warn';
  return card(
    { id: 'problems', tone, title, hint: 'Run squad-tower validate to check a repair.' },
    result.problems,
    (problem) => html`<b>${problem.severity}</b> ${printable(describeProblem(problem))}`,
  );
}
