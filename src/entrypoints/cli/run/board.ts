import { resolve } from 'node:path';
import { UsageError } from '../../../util/errors.js';
import { renderBoardPage } from '../../../features/board/html.js';
import { renderBoard } from '../../../features/board/terminal.js';
import { askBoard } from '../../../engine/queries/board.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';
import { writePage } from '../shared/write-page.js';

interface BoardFlags {
  repo?: string;
  team?: string;
  deep?: boolean;
  html?: string;
}

export async function runBoard(context: CliContext, { repo, team, html, ...flags }: BoardFlags): Promise<void> {
  if (html === '') throw new UsageError('--html needs a file name, such as board.html');
  const { note: onNote } = context;
  const progress = startProgress(onNote, 'Reading the repository');
  const deep = flags.deep ? { onProgress: (step: string) => progress.step(step) } : undefined;
  const board = await askBoard(homeOf(context), { repo, team, deep, onNote }).finally(() => progress.stop());

  for (const failure of board.failures) context.note(`Could not read ${failure}`);
  if (board.failures.length > 0) context.fail();
  // First, because a reader such as `head` can end the process once we print.
  if (html !== undefined) await writePage(resolve(context.cwd, html), renderBoardPage(board));
  context.print(board, renderBoard);
  if (html !== undefined) context.note(`Wrote ${html}`);
}
