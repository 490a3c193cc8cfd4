import { type Content, type Html, html } from '../../util/text/html.js';
import { HUES } from '../../util/text/html-styles.js';
import { printable } from '../../util/text/terminal.js';
import type { PairKind, Ranking } from '../../analysis/changes/pairs.js';
import { nameOf, teamOf } from './ranking-words.js';
import type { ScannedChange, ScanResult } from '../../analysis/changes/types.js';

/** What every part of the page is drawn from. */
export interface View {
  result: ScanResult;
  ranking: Ranking;
  /** The id of each change's panel. */
  panels: ReadonlyMap<ScannedChange, string>;
}

export interface Mark {
  /** Differs for each meaning, so that colour is never the only sign. */
  sign: string;
  style: string;
  meaning: string;
}

export const PAIR_MARKS: Record<PairKind, Mark> = {
  conflict: { sign: '✕', style: 'bad solid', meaning: 'Conflict' },
  overlap: { sign: '▲', style: 'warn', meaning: 'Two teams, same file' },
  union: { sign: 'U', style: 'warn', meaning: 'Conflict that a local merge clears' },
  undecided: { sign: '?', style: 'quiet', meaning: 'Undecided' },
  contains: { sign: '⊂', style: 'quiet', meaning: 'One contains the other' },
  clean: { sign: '✓', style: 'good', meaning: 'Same file, merges cleanly' },
  routine: { sign: '·', style: 'quiet', meaning: 'Only lock files or Squad state' },
};

export const BEHIND_MARK: Mark = { sign: '!', style: 'bad', meaning: 'Conflicts with its base' };

export function hueOf(team: string | null, { result }: View): string {
  const index = result.teams.findIndex(({ name }) => name === team);
  return index < 0 ? 'quiet' : `hue-${index % HUES.length}`;
}

export function teamTag(change: ScannedChange, view: View): Content {
  const team = teamOf(change);
  return team && html` <span class="tag ${hueOf(change.team, view)}">${team}</span>`;
}

/** A change's name, which opens its panel, and its team. */
export function changeButton(change: ScannedChange, view: View): Html {
  return html`<button class="change" popovertarget="${view.panels.get(change)}">${nameOf(change)}</button>${teamTag(change, view)}`;
}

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
