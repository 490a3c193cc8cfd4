import { holderOf, subjectOf } from '../../analysis/claims/wording.js';
import { numbered } from '../../platform/forge/numbers.js';
import { code, fit, GITHUB_TEXT_BYTES, paragraphs, plain, table } from '../../util/text/markdown.js';
import { writeMarker } from '../../util/text/marker.js';
import { defuseLine } from '../../util/text/quote.js';
import { shorten } from '../../util/text/words.js';
import { byPriority } from '../shared/work-item.js';
import { renderGraph } from './graph.js';
import { type Board, type BoardChange, type BoardItem, STATES, type TeamBoard } from './types.js';
import { countsOf, noteOf, reasonOf, requestNote, resumeOf, shownTeams, sizeOf, somePaths, teamName } from './words.js';

export const BOARD_KIND = 'board';

const ROWS_TO_TRY = [50, 25, 10, 5, 2, 1];
const INTRODUCTION =
  'Squad Tower keeps this issue up to date, and overwrites edits. Close it to stop that, and reopen it to go on.';

/** A bare `#12` would leave a note in the timeline of every issue on the board. */
function quietLink({ number, url }: { number: number; url: string }): string {
  return `[${plain(numbered(number))}](${defuseLine(url)})`;
}

function text(words: string, most = 100): string {
  return plain(shorten(words, most));
}

function changeLink({ pull, ref }: BoardChange): string {
  return pull ? quietLink(pull) : code(ref);
}

function itemRow(item: BoardItem): string[] {
  const { number, url, title, state, branch } = item;
  const name = number === null || url === null ? code(branch) : quietLink({ number, url });
  return [state, `${name} ${text(title)}`, text([noteOf(item), resumeOf(item)].filter(Boolean).join('; '), 600)];
}

function section(title: string, headings: string[], rows: string[][], total: number): string {
  const left = total - rows.length;
  return paragraphs(title, rows.length > 0 && table(headings, rows), left > 0 && `…and ${left} more.`);
}

/** Idleness is left out of both the rows and their order: a label of ours in this very run can end it. */
function teamSection(team: TeamBoard, most: number): string {
  const rows = [
    ...team.colliding
      .slice(0, most)
      .map(({ change, other, paths }) => [
        'colliding',
        `${changeLink(change)} with ${other ? changeLink(other) : 'its base'}`,
        text(somePaths(paths), 300),
      ]),
    ...STATES.flatMap((state) => team[state].toSorted(byPriority).slice(0, most).map(itemRow)),
  ];
  const total = sizeOf(team);
  return section(`## ${text(teamName(team))}\n\n${countsOf(team)}`, ['State', 'Work', 'Notes'], rows, total);
}

function tables(board: Board, most: number): string {
  const { queue, waiting, breakages, claims, requests } = board;
  const broken = breakages.slice(0, most).map((it) => [text(it.message, 300), text(it.action, 300)]);
  const steps = queue
    .slice(0, most)
    .map((it, index) => [`${index + 1}`, `${changeLink(it)} ${text(it.pull?.title ?? '')}`]);
  const held = waiting.slice(0, most).map((it) => [changeLink(it), text(reasonOf(it), 300)]);
  // Without the time, or every renewal would cost an edit.
  const taken = claims.slice(0, most).map((it) => [text(holderOf(it)), text(subjectOf(it), 300)]);
  const asked = requests.slice(0, most).map((it) => [`${quietLink(it)} ${text(it.title)}`, text(requestNote(it))]);
  return paragraphs(
    `${writeMarker(BOARD_KIND)}\n${INTRODUCTION}`,
    ...shownTeams(board).map((team) => teamSection(team, most)),
    steps.length > 0 && section('## Queue', ['Turn', 'Pull request'], steps, queue.length),
    steps.length > 0 && text(board.coverage, 300),
    broken.length > 0 && section('## Breakages', ['What breaks', 'What to do'], broken, breakages.length),
    held.length > 0 && section('## Not in the queue', ['Pull request', 'Why'], held, waiting.length),
    taken.length > 0 && section('## Claims', ['Holder', 'Holds'], taken, claims.length),
    asked.length > 0 && section('## Open requests', ['Request', 'Notes'], asked, requests.length),
  );
}

/** The body of the board's issue. Every list is shortened alike until it fits, so that no team is left out. */
export function renderBoardIssue(board: Board): string {
  const graph = renderGraph(board);
  const ending = graph && `\n\n## Dependencies\n\nAn arrow leads to the work that waits.\n\n${graph}`;
  const room = GITHUB_TEXT_BYTES - Buffer.byteLength(ending);
  const most = ROWS_TO_TRY.find((rows) => Buffer.byteLength(tables(board, rows)) <= room) ?? 1;
  return fit(tables(board, most), room) + ending;
}
