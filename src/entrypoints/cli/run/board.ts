import { resolve } from 'node:path';
import { askBoard } from '../../../engine/queries/board.js';
import { renderBoardPage } from '../../../features/board/html.js';
import { renderBoard } from '../../../features/board/terminal.js';
import type { Board } from '../../../features/board/types.js';
import { UsageError } from '../../../util/errors.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { type DormantFlags, leftOutFor } from '../shared/leave-out.js';
import { startProgress } from '../shared/progress.js';
import { writePage } from '../shared/write-page.js';

interface BoardFlags extends DormantFlags {
  repo?: string;
  team?: string;
  deep?: boolean;
  html?: string;
  squads?: boolean;
}

export async function runBoard(context: CliContext, { repo, team, html, ...flags }: BoardFlags): Promise<void> {
  if (html === '') throw new UsageError('--html needs a file name, such as board.html');
  if (flags.squads) return (await import('./board-squads.js')).runSquadsBoard(context, html);
  const { note: onNote } = context;
  function ask(reader: 'people' | 'program'): Promise<Board> {
    const leaveOut = leftOutFor(reader, flags);
    const progress = startProgress(onNote, 'Reading the repository');
    const deep = flags.deep ? { onProgress: (step: string) => progress.step(step) } : undefined;
    return askBoard(homeOf(context), { repo, team, deep, leaveOut, onNote }).finally(() => progress.stop());
  }
  const board = await ask(context.json ? 'program' : 'people');

  for (const failure of board.failures) context.note(`Could not read ${failure}`);
  if (board.failures.length > 0) context.fail();
  // First, because a reader such as `head` can end the process once we print.
  if (html !== undefined) {
    const shown = context.json && board.source === 'git' ? await ask('people') : board;
    await writePage(resolve(context.cwd, html), renderBoardPage(shown));
  }
  context.print(board, renderBoard);
  if (html !== undefined) context.note(`Wrote ${html}`);
}
