import type { PushEffect } from '../../platform/forge/effects.js';
import type { Capability } from '../shared/advice.js';
import { announce } from './announcement.js';
import { afterRefusal, batchesOf, type Deletion, PUSHES_PER_RUN, pushOf, RETRIES_PER_RUN } from './pushes.js';
import { survey } from './survey.js';

export const branchSweep: Capability = {
  name: 'branchSweep',
  phase: 'upkeep',
  async advise({ now, repository, baseSha, branches, settings }, { git, forge, thorough }) {
    if (!thorough || !settings.config.sweep.auto) return {};
    const base = { name: repository.defaultBranch, sha: baseSha };
    const found = await survey({ now, git, forge, base, branches, settings });
    if (found.limit) throw found.limit;

    const { announcement, toAnnounce, graceDays, failures } = found;
    // Spread over the run's pushes, since one that loses a race waits for the next run as a whole.
    const batches = batchesOf(found, Math.ceil(found.due.length / PUSHES_PER_RUN));
    const taken = batches.slice(0, PUSHES_PER_RUN);
    const deleted = new Set(taken.flat().map(({ branch }) => branch));
    let retries = 0;
    const persistentPush = (batch: readonly Deletion[]): PushEffect => ({
      ...pushOf(batch, found),
      ifRefused: (reason) =>
        afterRefusal(batch, reason)
          .filter(() => retries++ < RETRIES_PER_RUN)
          .map(persistentPush),
    });
    const pushes = taken.map((batch) => ({
      ...persistentPush(batch),
      // The standing issue may drop a branch only once it is gone.
      number: batch.some(({ branch }) => branch.verdict === 'stale') ? announcement?.issue?.number : undefined,
    }));
    const waiting = toAnnounce.filter((branch) => !deleted.has(branch));
    return {
      effects: [...pushes, ...(announcement ? announce(announcement, waiting, graceDays, now) : [])],
      again: batches.length > taken.length,
      failures,
    };
  },
};
