import { type Section, sectionsOf } from '../../analysis/assessment/sections.js';
import { workFirst } from '../../analysis/changes/pairs.js';
import type { Finding } from '../../analysis/findings/finding.js';
import { pathWithNote } from '../../analysis/findings/wording.js';
import { describeProblem, errorsIn } from '../../util/problem.js';
import { type Content, type Html, html } from '../../util/text/html.js';
import { listItems } from '../../util/text/html-lists.js';
import { printable } from '../../util/text/terminal.js';
import { count } from '../../util/text/words.js';
import { phraseHtml, type View } from './html-parts.js';

const MOST_ROWS = 300;
const PATHS_SHOWN = 3;
const MOST_PATHS = 100;
const TONES = { block: 'bad', act: 'warn', note: 'quiet' };

function pathsOf(finding: Finding, view: View): Content {
  const paths = workFirst(finding.paths);
  const row = (path: string): Html => phraseHtml(pathWithNote(finding, path), view);
  const rest = paths.slice(PATHS_SHOWN);
  return [
    paths.length > 0 && html`<ul class="paths">${listItems(paths.slice(0, PATHS_SHOWN), PATHS_SHOWN, row)}</ul>`,
    rest.length > 0 &&
      html`<details><summary class="more">and ${count(rest.length, 'more path')}</summary><ul class="paths">${listItems(rest, MOST_PATHS, row)}</ul></details>`,
  ];
}

export function findingHtml(finding: Finding, view: View, withAction = true): Html {
  const action = withAction && html`<p class="muted">${phraseHtml(finding.action, view)}</p>`;
  return html`<p>${phraseHtml(finding.message, view)}${finding.paths.length > 0 ? ':' : '.'}</p>${pathsOf(finding, view)}${action}`;
}

function card(id: string, tone: string, title: string, hint: Content, rows: Html): Html {
  return html`<section class="card ${tone}" id="${id}"><h2>${title}</h2><p class="muted">${hint}</p><ul class="rows list">${rows}</ul></section>\n`;
}

function sectionCard({ id, severity, heading, findings, action }: Section, view: View): Html {
  const rows = listItems(findings, MOST_ROWS, (finding) => findingHtml(finding, view, !action));
  return card(id, TONES[severity], printable(heading), action && phraseHtml(action, view), rows);
}

export function findingCards(view: View): Content {
  const landed = view.assessment.findings.filter(({ detector }) => detector.kind === 'landed');
  const rows = listItems(landed, MOST_ROWS, (finding) => findingHtml(finding, view, false));
  return [
    sectionsOf(view.assessment).map((section) => sectionCard(section, view)),
    landed.length > 0 && card('landed', 'quiet', 'Already landed', 'Merging these would change nothing.', rows),
  ];
}

export function problemsCard({ assessment: { scan } }: View): Content {
  if (scan.problems.length === 0) return false;
  const title = `Fix ${count(scan.problems.length, 'problem')} in the configuration`;
  const rows = listItems(
    scan.problems,
    MOST_ROWS,
    (it) => html`<b>${it.severity}</b> ${printable(describeProblem(it))}`,
  );
  const tone = errorsIn(scan.problems).length > 0 ? 'bad' : 'warn';
  return card('problems', tone, title, 'Run squad-tower validate to check a fix.', rows);
}
