import { updateBranches } from '../../../engine/update.js';
import { renderUpdate } from '../../../features/update/terminal.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';

export async function runUpdate(
  context: CliContext,
  refs: string[],
  { apply = false, base }: { apply?: boolean; base?: string },
): Promise<void> {
  const report = await updateBranches({ ...homeOf(context), refs, base, apply, onNote: context.note });
  context.print(report, renderUpdate);
  for (const failure of report.failures) context.note(`squad-tower: ${failure}`);
  if (report.failures.length > 0) context.fail();
}
