import { type Lease, type ClaimRecord, claim, listClaims } from '../../platform/git/claim.js';
import type { Queue } from './queue.js';
import { claimName, type Task } from './task.js';

export type TaskClaim = Pick<ClaimRecord, 'state' | 'holder'>;

/** Every claim on the remote, by `claimName`. */
export async function readTaskClaims({ git }: Pick<Queue, 'git'>): Promise<Map<string, TaskClaim>> {
  return new Map((await listClaims(git, 'origin')).map(({ name, state, holder }) => [name, { state, holder }]));
}

/** An expired claim is never taken over, since its holder may have run the task. A repeat is a new attempt. */
export function claimTask({ git }: Queue, task: Task, holder: string, leaseMs?: number): Promise<Lease | undefined> {
  return claim(git, claimName(task), holder, { takeOver: false, remote: 'origin', leaseMs });
}
