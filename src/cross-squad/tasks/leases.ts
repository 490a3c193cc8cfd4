import { type ClaimRecord, claim, type Lease, listClaims, pruneClaims } from '../../platform/git/claim.js';
import type { Queue, QueueState } from './queue.js';
import { claimName, type Task } from './task.js';
import { isOpen } from './worker-batch.js';

export type TaskClaim = Pick<ClaimRecord, 'state' | 'holder'>;

/** Every claim on the remote, by `claimName`. */
export async function readTaskClaims({ git }: Pick<Queue, 'git'>): Promise<Map<string, TaskClaim>> {
  return new Map((await listClaims(git, 'origin')).map(({ name, state, holder }) => [name, { state, holder }]));
}

/** An expired claim is never taken over, since its holder may have run the task. A repeat is a new attempt. */
export function claimTask({ git }: Queue, task: Task, holder: string, leaseMs?: number): Promise<Lease | undefined> {
  return claim(git, claimName(task), holder, { takeOver: false, remote: 'origin', leaseMs });
}

/** The claim of a task that is still open is what keeps it from running twice, so that one stays. */
export function pruneTaskClaims({ git }: Queue, { tasks }: QueueState): Promise<void> {
  const open = new Set(tasks.filter(isOpen).map(claimName));
  return pruneClaims(git, (name) => name.startsWith('task/') && !open.has(name), 'origin');
}
