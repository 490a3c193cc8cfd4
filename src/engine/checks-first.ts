import type { Effect } from '../platform/forge/effects.js';
import type { Sources } from '../platform/forge/sources.js';
import { RateLimited } from '../util/errors.js';
import { CALLS_LEFT } from './budget.js';
import { type Allowance, createExecutor, type Execution, isLeftToNextRun, type Outcome } from './execute.js';
import type { Plan, Stage } from './plan.js';

export interface Done extends Omit<Plan, 'effects'>, Execution {
  /** Every stage was planned. */
  whole: boolean;
}

/** The verdicts and their statuses. */
const CHECK_STAGES = 2;

const STATUS_REFUSED =
  'The verdict was not posted as a commit status too. Grant `statuses: write`: branch protection can overlook a check that a workflow creates.';

function isRefusedStatus({ effect, status }: Outcome): boolean {
  return effect.kind === 'status' && status === 'refused';
}

/** Makes each stage's writes before it plans the next, and reads nothing for writes that this run could not make. */
export async function executeChecksFirst(
  stages: readonly Stage[],
  sources: Sources,
  admit: (effect: Effect) => boolean,
  allowance?: Allowance,
  ahead: readonly Outcome[] = [],
): Promise<Done> {
  const execute = createExecutor(sources, allowance);
  const done: Done = { outcomes: [...ahead], failures: [], hints: [], again: false, whole: false };
  for (const stage of stages) {
    if (stage === stages[CHECK_STAGES]) sources.forge.quota.leave(CALLS_LEFT.byTheRest);
    const planned = await stage(done.outcomes).catch((error: unknown) => {
      // The checks that were written must still be reported.
      if (error instanceof RateLimited && done.outcomes.length > 0) return error;
      throw error;
    });
    if (planned instanceof RateLimited) {
      return { ...done, hints: [...done.hints, planned.message], again: true, retryAt: planned.retryAt };
    }
    const { outcomes, retryAt } = await execute(planned.effects.filter(admit));
    // An older workflow lacks the permission, which must not fail it.
    if (outcomes.some(isRefusedStatus) && done.outcomes.some(({ status }) => status === 'done')) {
      done.hints.push(STATUS_REFUSED);
    }
    done.outcomes.push(...outcomes.filter((outcome) => !isRefusedStatus(outcome)));
    done.failures.push(...planned.failures);
    done.hints.push(...planned.hints);
    done.again ||= planned.again;
    done.retryAt = retryAt;
    if (stage !== stages.at(-1) && outcomes.some(isLeftToNextRun)) return { ...done, again: true };
  }
  return { ...done, whole: true };
}
