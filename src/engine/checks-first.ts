import type { Effect } from '../platform/forge/effects.js';
import type { Sources } from '../platform/forge/sources.js';
import { RateLimited } from '../util/errors.js';
import { type Allowance, createExecutor, type Execution } from './execute.js';
import type { Plan, StagedPlan } from './plan.js';

export interface Done extends Omit<Plan, 'effects'>, Execution {}

/** Writes the checks, and only then plans and makes the rest. */
export async function executeChecksFirst(
  staged: StagedPlan,
  sources: Sources,
  admit: (effect: Effect) => boolean,
  allowance?: Allowance,
): Promise<Done> {
  const execute = createExecutor(sources, allowance);
  const checks = await execute(staged.checks.filter(admit));
  const limited = { ...checks, failures: staged.failures ?? [], hints: [], again: true };
  if (checks.retryAt) return limited;
  const planned = await staged.rest().catch((error: unknown) => {
    // The checks that were written must still be reported.
    if (error instanceof RateLimited && checks.outcomes.length > 0) return error;
    throw error;
  });
  if (planned instanceof RateLimited) return { ...limited, hints: [planned.message], retryAt: planned.retryAt };

  const { outcomes, retryAt } = await execute(planned.effects.filter(admit));
  return { ...planned, outcomes: [...checks.outcomes, ...outcomes], retryAt };
}
