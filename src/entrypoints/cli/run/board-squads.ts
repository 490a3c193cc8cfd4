import { resolve } from 'node:path';
import { readOverview } from '../../../cross-squad/overview/read.js';
import { renderOverview, renderOverviewPage } from '../../../cross-squad/overview/views.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';
import { startProgress } from '../shared/progress.js';
import { leaveSilentRemotes } from '../shared/stopping.js';
import { writePage } from '../shared/write-page.js';

export async function runSquadsBoard(context: CliContext, html: string | undefined): Promise<void> {
  const progress = startProgress(context.note, 'Looking for squads');
  const overview = await readOverview(homeOf(context), (step) => progress.step(step)).finally(() => progress.stop());
  context.warn(overview.problems);
  const unread = overview.squads.filter(({ source, focus, failures }) => !source && !focus && failures.length > 0);
  if (unread.length > 0 && unread.length === overview.squads.length) context.fail();
  if (html !== undefined) await writePage(resolve(context.cwd, html), renderOverviewPage(overview));
  context.print(overview, renderOverview);
  if (html !== undefined) context.note(`Wrote ${html}`);
  leaveSilentRemotes();
}
