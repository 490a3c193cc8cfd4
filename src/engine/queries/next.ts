import { claimFirst } from '../../analysis/claims/ask.js';
import { readHolder } from '../../analysis/claims/holder.js';
import { showClaim } from '../../analysis/claims/rules.js';
import { findTeams } from '../../analysis/lanes/change-team.js';
import { type NextResult, readNext } from '../../features/backlog/next.js';
import type { Snapshot } from '../../features/shared/snapshot.js';
import { findRoot } from '../../platform/config/working-tree.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { Git } from '../../platform/git/git.js';
import { currentBranch } from '../../platform/git/refs.js';
import { activeTeam } from '../../platform/squad/active-team.js';
import { requireTeam } from '../../platform/squad/team-names.js';
import type { Home } from '../../util/environment.js';
import { UsageError } from '../../util/errors.js';
import { folderFiles } from '../../util/files.js';
import { listOf, sameName } from '../../util/text/words.js';
import { accessTo } from '../open-forge.js';
import { githubTarget, hostedOrigin } from './github-target.js';
import { withSnapshot } from './snapshot.js';

export interface NextQuestion {
  team?: string;
  repo?: string;
  claim?: boolean;
  as?: string;
}

async function teamOfBranch(clone: Git, { settings, issues }: Snapshot): Promise<string | null> {
  const branch = (await currentBranch(clone)) ?? '';
  const labelsOf = (issue: number): string[] | undefined => issues.find(({ number }) => number === issue)?.labels;
  return findTeams(settings.teams, { branch }, labelsOf).teams[0]?.name ?? null;
}

/** Others may have chosen from the same list, so the table of claims decides. */
async function claimOne(offer: NextResult, git: Git, { env }: Home, as: string): Promise<NextResult> {
  if (offer.issues.length === 0) return offer;
  const choices = offer.issues.map(({ number }) => ({ issue: number, paths: [] }));
  const { won, claims } = await claimFirst(git, choices, { env, as, team: offer.team });
  const issue = offer.issues.find(({ number }) => number === won?.issue);
  const [claim] = claims;
  if (issue && claim) return { ...offer, issues: [{ ...issue, claim: showClaim(claim) }] };
  const taken = claims.map((each) => `#${each.issue} (${each.holder})`);
  return { ...offer, issues: [], reason: `Others have just claimed all that was ready: ${listOf(taken, 5)}.` };
}

export async function askNext(
  home: Home,
  question: NextQuestion,
  onNote: (message: string) => void,
): Promise<NextResult> {
  const { env, cwd } = home;
  const target = await githubTarget(home, question.repo);
  if (!target) {
    const origin = await hostedOrigin(home);
    const access = accessTo(origin ? fullName(origin) : '', env);
    const token = access.token ? '' : `set ${access.variables}, and `;
    throw new UsageError(
      `next reads issues from ${access.service}: ${token}give --repo OWNER/NAME or run it in a ${origin ? '' : 'GitHub '}clone`,
    );
  }
  const clone = new Git(cwd);
  const inClone = (await clone.run(['rev-parse', '--git-dir'], { okCodes: [0, 128] })).exitCode === 0;
  if (question.claim && !inClone && question.as === undefined && !env['SQUAD_TOWER_HOLDER']?.trim()) {
    throw new UsageError('outside a clone, a claim needs a holder: give --as NAME or set SQUAD_TOWER_HOLDER');
  }
  // Only the name is wanted here: the teams themselves come from the default branch.
  const named = question.team ?? (await activeTeam([], folderFiles(findRoot(cwd)), env))?.team.name;
  return withSnapshot(target, async (snapshot, sources) => {
    const { name: holder } = await readHolder(inClone ? clone : sources.git, env, question.as, question.claim);
    const chosen = named === undefined ? null : requireTeam(snapshot.settings.teams, named).name;
    const team = chosen ?? (question.claim ? await teamOfBranch(clone, snapshot) : null);
    const offer = await readNext(snapshot, sources, { team, holder, onNote });
    if (!question.claim) return offer;
    // A claim belongs in the repository that has the issue, where everyone else looks for it.
    const origin = inClone && (await hostedOrigin(home));
    const isItsClone = origin && sameName(fullName(origin), snapshot.repository.fullName);
    return claimOne(offer, isItsClone ? clone : sources.git, home, holder);
  });
}
