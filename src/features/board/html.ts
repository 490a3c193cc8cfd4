import { describeClaim } from '../../analysis/claims/wording.js';
import { type Content, type Html, html, link, renderPage } from '../../util/text/html.js';
import { listItems, pathCode } from '../../util/text/html-lists.js';
import { HUES } from '../../util/text/html-styles.js';
import { printable } from '../../util/text/terminal.js';
import { dayOf } from '../../util/time.js';
import { type Board, type BoardChange, type BoardConflict, type BoardItem, STATES, type TeamBoard } from './types.js';
import {
  changeName,
  itemName,
  NEEDS_GITHUB,
  noteOf,
  reasonOf,
  requestNote,
  shownTeams,
  sizeOf,
  somePaths,
  teamName,
} from './words.js';

const MOST_ROWS = 200;
const TONES = { colliding: 'bad', stalled: 'bad', blocked: 'warn', running: 'busy', ready: 'good', unvetted: 'quiet' };

const STYLES = `
.busy { --tone: var(--accent); --wash: var(--faint); }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); gap: 1rem; align-items: start; }
.team { border-top: 3px solid var(--tone); }
.team h2, .team h3 { color: var(--tone); }
.team h3 { margin-top: .9rem; font-size: .75rem; letter-spacing: .06em; text-transform: uppercase; }
.rows { max-height: 26rem; margin-top: .25rem; overflow-y: auto; }
.rows > li { padding: .35rem 0; }
.rows a { font-weight: 600; text-decoration: none; }
ol.rows { list-style: decimal inside; }
.resume { margin-top: .3rem; padding: .4rem .6rem; border-radius: .4rem; background: var(--faint); font-size: .875rem; }
`;

function changeLink(change: BoardChange): Html {
  return change.pull ? link(change.pull.url, changeName(change)) : pathCode(change.ref);
}

function resumeBox({ state, resume }: BoardItem): Content {
  if (state !== 'stalled' || !resume) return false;
  const { branch, sha, subject, committedAt, files } = resume;
  return html`<div class="resume"><p>Resume ${pathCode(branch)}</p><p>${pathCode(sha.slice(0, 7))} ${printable(subject)}, ${dayOf(committedAt)}</p><p>${pathCode(somePaths(files, 10))}</p></div>`;
}

function itemRow(item: BoardItem): Html {
  const name = item.url === null ? pathCode(item.branch) : link(item.url, itemName(item));
  const idle = item.idle && html` <span class="tag quiet">idle</span>`;
  return html`${name} ${printable(item.title)}${idle}<p class="muted">${printable(noteOf(item))}</p>${resumeBox(item)}`;
}

function conflictRow({ change, other, paths }: BoardConflict): Html {
  const teams = other && other.teams.length > 0 && ` (${printable(other.teams.join(' + '))})`;
  return html`${changeLink(change)} with ${other ? changeLink(other) : 'its base'}${teams}<p class="muted">${pathCode(somePaths(paths))}</p>`;
}

function group<T>(kind: keyof typeof TONES, items: readonly T[], row: (item: T) => Content): Content {
  if (items.length === 0) return false;
  return html`<h3 class="${TONES[kind]}">${items.length} ${kind}</h3><ul class="rows">${listItems(items, MOST_ROWS, row)}</ul>`;
}

function teamCard(team: TeamBoard, index: number): Html {
  const hue = team.name === null ? 'quiet' : `hue-${index % HUES.length}`;
  return html`<section class="card team ${hue}"><h2>${printable(teamName(team))}</h2>${sizeOf(team) === 0 && html`<p class="muted">No open work.</p>`}
${group('colliding', team.colliding, conflictRow)}${STATES.map((state) => group(state, team[state], itemRow))}</section>\n`;
}

/** Work that two teams have in common is counted once. */
function tiles({ teams, source }: Board): Html[] {
  const colliding = teams
    .flatMap((team) => team.colliding)
    .map(({ change, other }) => [change.ref, other?.ref ?? ''].sort().join('\n'));
  const states =
    source === 'git' ? (['running', 'stalled'] as const) : (['ready', 'running', 'blocked', 'stalled'] as const);
  const kinds = states.map((state) => [state, teams.flatMap((team) => team[state].map(itemName))] as const);
  return [...kinds, ['colliding', colliding] as const].map(([kind, names]) => {
    const { size } = new Set(names);
    return html`<p class="card tile ${size > 0 ? TONES[kind] : 'quiet'}"><b>${size.toLocaleString('en-US')}</b> ${kind}</p>`;
  });
}

function queueCard({ queue, base, coverage }: Board): Html {
  const hint =
    queue.length > 0 ? `Each is ready, and merges cleanly into ${base} in turn.` : `Nothing can land in ${base} yet.`;
  const rows = listItems(queue, MOST_ROWS, (it) => html`${changeLink(it)} ${printable(it.pull?.title ?? '')}`);
  return html`<section class="card"><h2>Queue</h2><p class="muted">${printable(hint)} ${coverage}</p><ol class="rows">${rows}</ol></section>`;
}

function breakagesCard({ breakages }: Board): Content {
  const rows = listItems(
    breakages,
    MOST_ROWS,
    (it) => html`${printable(it.message)}<p class="muted">${printable(it.action)}</p>`,
  );
  return (
    breakages.length > 0 && html`<section class="card bad"><h2>Breakages</h2><ul class="rows">${rows}</ul></section>`
  );
}

function waitingCard({ waiting }: Board): Content {
  const rows = listItems(
    waiting,
    MOST_ROWS,
    (it) => html`${changeLink(it)}<p class="muted">${printable(reasonOf(it))}</p>`,
  );
  return (
    waiting.length > 0 && html`<section class="card"><h2>Not in the queue</h2><ul class="rows">${rows}</ul></section>`
  );
}

function claimsCard({ claims }: Board): Content {
  const rows = listItems(claims, MOST_ROWS, (it) => html`${printable(describeClaim(it))}`);
  return claims.length > 0 && html`<section class="card"><h2>Claims</h2><ul class="rows">${rows}</ul></section>`;
}

function requestsCard({ requests }: Board): Content {
  const rows = listItems(
    requests,
    MOST_ROWS,
    (it) =>
      html`${link(it.url, `#${it.number}`)} ${printable(it.title)}<p class="muted">${printable(requestNote(it))}</p>`,
  );
  return (
    requests.length > 0 && html`<section class="card"><h2>Open requests</h2><ul class="rows">${rows}</ul></section>`
  );
}

/** One self-contained page, with a column for each team. */
export function renderBoardPage(board: Board): string {
  const repository = printable(board.repository);
  const body = html`<header><p class="brand">Squad Tower</p><h1>${repository}</h1><p class="muted">${board.source === 'git' ? NEEDS_GITHUB : "Each team's open work, the most urgent first."}</p></header>
<main>
${board.failures.map((failure) => html`<p class="card">Could not read ${printable(failure)}</p>`)}
<div class="tiles">${tiles(board)}</div>
<div class="columns">${shownTeams(board).map(teamCard)}</div>
<div class="columns">${queueCard(board)}${breakagesCard(board)}${waitingCard(board)}${claimsCard(board)}${requestsCard(board)}</div>
</main>`;
  return renderPage({ title: `${repository} board · Squad Tower`, body, styles: STYLES });
}
