import { basename } from 'node:path';
import { copiesIn, type Inventory, remotesIn, USUAL_DEFAULTS } from './branches.js';
import type { LocalRepository } from './local.js';
import { HEADS, REMOTES } from './refs.js';

export function inventoryOf({
  git,
  refs,
  bare,
  settings,
  workingTree,
  gitFolder,
  ...local
}: LocalRepository): Inventory {
  const remotes = remotesIn(refs, local.remotes);
  const prefix = `${REMOTES}${remotes[0]}/`;
  return {
    name: basename(workingTree ?? gitFolder.replace(/[/\\]?\.git$/, '')),
    copies: copiesIn(refs, remotes),
    remotes,
    defaults: [
      // A working clone's HEAD is only what someone is working on.
      bare ? refs.find((ref) => ref.isHead)?.name.slice(HEADS.length) : undefined,
      refs.find((ref) => ref.name === `${prefix}HEAD`)?.target?.slice(prefix.length),
      ...USUAL_DEFAULTS,
      settings.get('init.defaultbranch')?.at(-1),
    ],
    revisions: git,
  };
}
