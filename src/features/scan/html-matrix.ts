import type { RankedPair } from '../../analysis/changes/pairs.js';
import type { Change } from '../../analysis/changes/types.js';
import { groupBy, unique } from '../../util/collections.js';
import { type Content, type Html, html } from '../../util/text/html.js';
import { printable } from '../../util/text/terminal.js';
import { count } from '../../util/text/words.js';
import { BEHIND_MARK, BREAKAGE_MARK, BREAKS_BASE_MARK, hueOf, type Mark, PAIR_MARKS, type View } from './html-parts.js';
import { longNameOf, shortNameOf } from './wording.js';

/** Past these a browser is slow to open the page, so the least urgent pairs are left out, and counted. */
const MOST_CHANGES = 400;
const MOST_PAIRS = 3000;
/** Up to this many, changes that meet no other get a row too. */
const FEW_CHANGES = 24;

export interface Matrix {
  groups: { team: string | null; changes: Change[] }[];
  /** The pairs that have a cell, with the id of the panel that it opens. */
  cells: Map<RankedPair, string>;
}

/** Two that break together often share no file, and so are no pair. */
function breakingTwos({ assessment }: View): (readonly Change[])[] {
  return assessment.findings.flatMap(({ detector, changes }) =>
    detector.kind === 'breakage' && changes.length === 2 ? [changes] : [],
  );
}

export function planMatrix(view: View): Matrix {
  const { assessment } = view;
  const open = assessment.changes.filter(({ landed }) => !landed);
  const shown = new Set(open.length <= FEW_CHANGES ? open : breakingTwos(view).flat().slice(0, MOST_CHANGES));
  const cells = new Map<RankedPair, string>();
  // All of the routine pairs or none: an arbitrary few would look like a pattern.
  const pairs = assessment.pairs.filter(({ kind }) => kind !== 'routine' || assessment.pairs.length <= MOST_PAIRS);
  for (const ranked of pairs) {
    if (cells.size === MOST_PAIRS) break;
    const added = [ranked.a, ranked.b].filter((change) => !shown.has(change));
    if (shown.size + added.length > MOST_CHANGES) continue;
    for (const change of added) shown.add(change);
    cells.set(ranked, `pair-${cells.size}`);
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  const sorted = [...shown].sort((a, b) => compare(longNameOf(a), longNameOf(b)));
  const byTeam = groupBy(sorted, ({ team }) => team);
  const teams = unique([...assessment.scan.teams.map(({ name }) => name), ...byTeam.keys()]);
  const groups = teams.map((team) => ({ team, changes: byTeam.get(team) ?? [] }));
  return { groups: groups.filter(({ changes }) => changes.length > 0), cells };
}

interface Cell {
  mark: Mark;
  panel: string | undefined;
}

function cellsByRow({ groups, cells }: Matrix, view: View): Map<Change, Map<Change, Cell>> {
  const itself: Mark = { sign: '', style: 'itself', meaning: 'Its files' };
  const rows = new Map<Change, Map<Change, Cell>>();
  for (const change of groups.flatMap(({ changes }) => changes)) {
    const breaks = view.assessment.waitsFor(change).some(({ detector }) => detector.kind === 'base-breakage');
    const mark = change.baseConflicts.length > 0 ? BEHIND_MARK : breaks ? BREAKS_BASE_MARK : itself;
    rows.set(change, new Map([[change, { mark, panel: view.panels.get(change.ref) }]]));
  }
  for (const [{ a, b, kind }, panel] of cells) {
    rows.get(a)?.set(b, { mark: PAIR_MARKS[kind], panel });
    rows.get(b)?.set(a, { mark: PAIR_MARKS[kind], panel });
  }
  for (const [a, b] of breakingTwos(view)) {
    if (!a || !b) continue;
    rows.get(a)?.set(b, { mark: BREAKAGE_MARK, panel: view.panels.get(a.ref) });
    rows.get(b)?.set(a, { mark: BREAKAGE_MARK, panel: view.panels.get(b.ref) });
  }
  return rows;
}

/** One team's stretch of a row. Empty cells are joined, which keeps a large matrix to thousands of elements. */
function stretch(row: Change, columns: readonly Change[], cells?: Map<Change, Cell>): Html[] {
  const runs: { column: Change; cell: Cell | undefined; span: number }[] = [];
  for (const column of columns) {
    const [cell, last] = [cells?.get(column), runs.at(-1)];
    if (!cell && last && !last.cell) last.span += 1;
    else runs.push({ column, cell, span: 1 });
  }
  return runs.map(({ column, cell, span }, index) => {
    const edge = index === 0 && html` class="edge"`;
    if (!cell) return html`<td${edge} colspan="${span}"></td>`;
    const name = `${cell.mark.meaning}: ${unique([row, column]).map(shortNameOf).join(' and ')}`;
    return html`<td${edge}><button class="mark ${cell.mark.style}" popovertarget="${cell.panel}" title="${name}" aria-label="${name}">${cell.mark.sign}</button></td>`;
  });
}

function omissions({ groups, cells }: Matrix, { assessment }: View): Content {
  const rows = groups.reduce((sum, { changes }) => sum + changes.length, 0);
  const pairs = assessment.pairs.length - cells.size;
  const changes = assessment.changes.filter(({ landed }) => !landed).length - rows;
  if (pairs > 0) {
    return html`<p class="muted">Left out: ${count(pairs, 'less urgent pair')}, so an empty cell may hide one. Every conflict is listed below.</p>`;
  }
  return (
    changes > 0 && html`<p class="muted">Left out: ${count(changes, 'change')} with nothing in common with another.</p>`
  );
}

export function renderMatrix(matrix: Matrix, view: View): Html {
  const { groups } = matrix;
  const all = groups.flatMap(({ changes }) => changes);
  if (all.length === 0) return html`<p class="muted">No two changes have a file in common.</p>`;
  const rows = cellsByRow(matrix, view);
  const teamName = (team: string | null): string => printable(team ?? 'no team');
  const teamHeads = groups.map(
    ({ team, changes }) =>
      html`<th class="team ${hueOf(team, view)}" scope="colgroup" colspan="${changes.length}" title="${teamName(team)}"><span>${teamName(team)}</span></th>`,
  );
  const columnHeads = all.map(
    (change) => html`<th scope="col" title="${longNameOf(change)}"><span>${shortNameOf(change)}</span></th>`,
  );
  const bodies = groups.map(({ team, changes }) => {
    const teamHead = html`<th class="team ${hueOf(team, view)}" scope="rowgroup" rowspan="${changes.length}" style="--rows: ${changes.length}" title="${teamName(team)}"><span>${teamName(team)}</span></th>`;
    const lines = changes.map(
      (change, index) =>
        html`<tr data-change="${view.panels.get(change.ref)}">${index === 0 && teamHead}<th scope="row" title="${longNameOf(change)}">${longNameOf(change)}</th>${groups.map((group) => stretch(change, group.changes, rows.get(change)))}</tr>\n`,
    );
    return html`<tbody>${lines}</tbody>`;
  });
  const used = new Set([...rows.values()].flatMap((row) => Array.from(row.values(), ({ mark }) => mark)));
  const legend = [...Object.values(PAIR_MARKS), BREAKAGE_MARK, BEHIND_MARK, BREAKS_BASE_MARK]
    .filter((mark) => used.has(mark))
    .map(({ sign, style, meaning }) => html`<li><span class="mark ${style}">${sign}</span>${meaning}</li>`);
  const letters = Math.max(...all.map((change) => longNameOf(change).length));
  const next = all.length > FEW_CHANGES && used.has(PAIR_MARKS.conflict);
  const size = all.length <= 12 ? 'roomy' : 'dense';
  const upright = all.every(({ pull }) => pull && pull.number < 1000) && size === 'roomy' && ' upright';
  return html`<p class="muted">Choose a cell to see its files. Arrow keys move, Enter opens, Escape closes. ${next && html`<button class="more" id="next" hidden>Go to the next conflict</button>`}</p>
<div class="scroll"><table class="matrix ${size}${upright}" style="--size: ${all.length}; --letters: ${letters}" aria-label="Conflict matrix">
<colgroup><col class="teams"><col class="names"></colgroup>${groups.map(({ changes }) => html`<colgroup span="${changes.length}"></colgroup>`)}
<thead><tr><td colspan="2" rowspan="2"></td>${teamHeads}</tr><tr>${columnHeads}</tr></thead>
${bodies}</table></div>
<ul class="legend">${legend}</ul>${omissions(matrix, view)}`;
}
