import { changeClaims } from '../../platform/git/claim-table.js';
import type { Claim } from '../../platform/git/claims-seen.js';
import type { Git } from '../../platform/git/git.js';
import { currentBranch } from '../../platform/git/refs.js';
import type { Environment } from '../../util/environment.js';
import { readHolder } from './holder.js';
import { type ClaimAnswer, grant, type Wanted } from './rules.js';

export const DEFAULT_MINUTES = 60;

export interface Asking {
  env: Environment;
  as?: string;
  minutes?: number;
  team?: string | null;
}

/** Claims the first of `choices` that is free, in one write. `git` is the caller's clone. */
export async function claimFirst(
  git: Git,
  choices: readonly Wanted[],
  { env, as, minutes = DEFAULT_MINUTES, team = null }: Asking,
): Promise<ClaimAnswer & { won?: Wanted }> {
  const [{ name: holder, workingTree }, branch = null, head] = await Promise.all([
    readHolder(git, env, as, true),
    currentBranch(git),
    git.text(['rev-parse', '--verify', '--quiet', 'HEAD'], { okCodes: [0, 1] }),
  ]);
  const asker = { holder, workingTree, team, branch, start: head || null, leaseMs: Math.ceil(minutes * 60_000) };
  return changeClaims<ClaimAnswer & { won?: Wanted }>(git, (live) => {
    const inTheWay = new Set<Claim>();
    for (const wanted of choices) {
      const { claims, result } = grant(live, wanted, asker, new Date());
      if (result.granted) return { claims, result: { ...result, won: wanted } };
      for (const claim of result.claims) inTheWay.add(claim);
    }
    return { result: { granted: false, claims: [...inTheWay] } };
  });
}
