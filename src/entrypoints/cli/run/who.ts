import { askWho } from '../../../engine/queries/who.js';
import { renderWho } from '../../../features/who/terminal.js';
import type { CliContext } from '../shared/context.js';
import { homeOf } from '../shared/home.js';

interface WhoFlags {
  repo?: string;
  base?: string;
}

export async function runWho(context: CliContext, paths: string[], { repo, base }: WhoFlags): Promise<void> {
  const { note: onNote } = context;
  context.print(await askWho(homeOf(context), { paths, repo, base, onNote }), renderWho);
}
