import { askWho } from '../../../engine/queries/who.js';
import { isInTheWay } from '../../../features/who/answer.js';
import { renderWho } from '../../../features/who/terminal.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';

interface WhoFlags {
  repo?: string;
  base?: string;
  check?: boolean;
  as?: string;
}

export async function runWho(context: CliContext, paths: string[], flags: WhoFlags): Promise<void> {
  const { note: onNote } = context;
  const result = await askWho(homeOf(context), { ...flags, paths, onNote });
  if (flags.check && isInTheWay(result)) context.fail();
  context.print(result, renderWho);
}
