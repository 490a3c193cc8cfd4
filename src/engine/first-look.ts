import { checks } from '../features/check/checks.js';
import type { Effect } from '../platform/forge/effects.js';
import type { Ledger } from '../platform/forge/ledger.js';
import type { Pull } from '../platform/forge/model.js';
import type { Sources } from '../platform/forge/sources.js';
import { confirmingPasses } from './confirm-passes.js';
import { type Allowance, createExecutor, type Outcome } from './execute.js';
import type { OpenRepository } from './open-forge.js';
import { readSnapshot } from './read-snapshot.js';

/** With fewer open pull requests, judging them all takes hardly longer than judging one. */
const PULLS_WORTH_A_FIRST_LOOK = 20;

/** The pull request that changed last among those without a check, which is the one that someone is waiting for. */
async function awaited({ forge }: Sources, ledger: Ledger): Promise<Pull | undefined> {
  // The issues are listed now only so that both listings are under way at once.
  const [open] = await Promise.all([forge.changes.open(), forge.issues.open()]);
  if (open.length < PULLS_WORTH_A_FIRST_LOOK) return undefined;
  const newest = open
    .filter(({ head }) => !ledger.knows(`check ${head.sha}`))
    .sort((a, b) => Date.parse(a.updatedAt) - Date.parse(b.updatedAt))
    .at(-1);
  return newest && !(await forge.changes.ownCheck(newest.head.sha)) ? newest : undefined;
}

/**
 * Writes the check of the latest push before the other pull requests are compared with each other. The pass that
 * follows judges that commit again, and so reports whatever goes wrong here.
 */
export async function firstLook(
  open: OpenRepository,
  sources: Sources,
  ledger: Ledger,
  allowance: Allowance,
): Promise<Outcome[]> {
  try {
    const sha = (await awaited(sources, ledger))?.head.sha;
    if (!sha) return [];
    const { snapshot } = await readSnapshot(open, sources, { hurried: true, focus: sha });
    const { effects = [] } = await checks.advise(snapshot, sources, []);
    const isWanted = (effect: Effect): boolean => effect.kind === 'check' && effect.sha === sha;
    const execute = createExecutor(confirmingPasses(sources, snapshot), allowance);
    return (await execute(effects.filter(isWanted))).outcomes.filter(({ status }) => status === 'done');
  } catch {
    return [];
  }
}
