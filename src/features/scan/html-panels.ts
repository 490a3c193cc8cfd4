import { type Content, type Html, html, link } from '../../util/text/html.js';
import { printable } from '../../util/text/terminal.js';
import { changeButton, listItems, PAIR_MARKS, pathCode, teamTag, type View } from './html-parts.js';
import { type RankedPair, without, workFirst } from '../../analysis/changes/pairs.js';
import { adviceFor, nameOf, ownersOf, shortNameOf } from './ranking-words.js';
import type { ScannedChange } from '../../analysis/changes/types.js';

/** A popover, so the browser opens it, closes it on Escape and returns the focus, with no script of ours. */
function panel(id: string | undefined, name: string, content: Html): Html {
  return html`<div class="panel card" id="${id}" popover role="dialog" aria-label="${name}"><button class="close" popovertarget="${id}" popovertargetaction="hide">Close</button>${content}</div>\n`;
}

function pathList(heading: string, paths: readonly string[], most: number): Content {
  return paths.length > 0 && html`<h3>${heading}</h3><ul>${listItems(workFirst(paths), most, pathCode)}</ul>`;
}

export function pairPanel(id: string, ranked: RankedPair, mostPaths: number, view: View): Html {
  const { pair, kind, first, second, conflicts } = ranked;
  const { style, meaning } = PAIR_MARKS[kind];
  const [outer, inner] = pair.contains === first.ref ? [first, second] : [second, first];
  const content = [
    html`<h2 class="${style}">${meaning}</h2><p>${changeButton(first, view)}<br>${changeButton(second, view)}</p>`,
    kind === 'conflict' && html`<p>${adviceFor(ranked)}</p>`,
    pair.contains !== null && html`<p>${shortNameOf(outer)} contains the commits of ${shortNameOf(inner)}.</p>`,
    pathList('Conflicting', conflicts, mostPaths),
    pathList('Blocked on GitHub, cleared by a local merge (merge=union)', pair.unionResolves, mostPaths),
    pathList('Undecided until one side is updated from its base', pair.undecided, mostPaths),
    pathList('Changed by both, merging cleanly', without(pair.shared, pair.conflicts, pair.undecided), mostPaths),
  ];
  return panel(id, `${shortNameOf(first)} and ${shortNameOf(second)}`, html`${content}`);
}

function teamReason({ teamSource: source, guessedTeam }: ScannedChange): string {
  if (source === null) return guessedTeam === null ? 'No team.' : 'No team. The guess from its files is not enforced.';
  if (source.kind === 'label') return 'Team from its label.';
  if (source.kind === 'branch-prefix') return 'Team from its branch prefix.';
  return `Team from issue #${source.issue}, which ${source.kind === 'closes' ? 'it closes' : 'its branch names'}.`;
}

export function violationList(violations: ScannedChange['violations'], most = Infinity): Html {
  return html`<ul class="paths">${listItems(violations, most, ({ path, owners }) => html`${pathCode(path)} <span class="muted">${ownersOf(owners)}</span>`)}</ul>`;
}

export function changePanel(change: ScannedChange, mostPaths: number, view: View): Html {
  const { pull, files, baseConflicts, outOfLane, unowned } = change;
  const base = printable(change.base);
  const content = [
    html`<h2>${nameOf(change)}${teamTag(change, view)}</h2>`,
    pull && html`<p>${link(pull.url, printable(pull.title))}${pull.draft && ' (draft)'}</p>`,
    html`<p class="muted">${change.landed ? 'Already in' : 'Merges into'} ${base}. ${teamReason(change)}</p>`,
    outOfLane.length > 0 && html`<h3>Out of lane</h3>${violationList(change.violations, mostPaths)}`,
    pathList(`Conflicting with ${base}`, baseConflicts, mostPaths),
    pathList('In no lane', without(unowned, baseConflicts), mostPaths),
    pathList('Changed', without(files, outOfLane, baseConflicts, unowned), mostPaths),
  ];
  return panel(view.panels.get(change), nameOf(change), html`${content}`);
}
