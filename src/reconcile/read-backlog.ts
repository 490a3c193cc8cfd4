import { chooseNext, type NextResult } from '../backlog/next.js';
import { readWork } from '../backlog/work.js';
import { TowerError, UsageError } from '../base/errors.js';
import { refuseErrors } from '../base/problem.js';
import type { Snapshot, Sources } from '../rules/snapshot.js';
import type { Team } from '../squad/team.js';
import { likelyMeant, listOf, sameName } from '../text/words.js';
import { readSnapshot, type Target, withRepository } from './read-snapshot.js';
import { sourcesOf } from './sources.js';

export interface NextOptions extends Target {
  /** A team's name or label. Default: every team. */
  team?: string;
}

/** Lends what the rules would see, for a command that only reads. */
export function withSnapshot<T>(target: Target, use: (snapshot: Snapshot, sources: Sources) => Promise<T>): Promise<T> {
  return withRepository(target, async (open) => {
    const { snapshot, unread } = await readSnapshot(open);
    refuseErrors(snapshot.settings.problems, `on ${snapshot.repository.defaultBranch}`);
    if (unread.length > 0) {
      // Without them, claimed work would look free.
      const pulls = unread.map((number) => `#${number}`);
      throw new TowerError(`GitHub does not serve the commits of ${listOf(pulls, 10)} yet: try again in a moment`);
    }
    return use(snapshot, sourcesOf(open, { ...target, thorough: true }));
  });
}

function chosenTeam({ settings: { teams }, repository }: Snapshot, name: string): Team {
  const team =
    teams.find((one) => sameName(one.name, name)) ??
    teams.find(({ label }) => sameName(label, name) || sameName(label, `team:${name}`));
  if (team) return team;
  const names = teams.map((one) => one.name);
  const meant = likelyMeant(name, names);
  const advice =
    names.length > 0
      ? `choose ${listOf(names, 20, 'or')}`
      : `${repository.defaultBranch} defines none, so run \`squad-tower init\` and push the result`;
  throw new UsageError(`no team is named "${name}"${meant ? ` (did you mean "${meant}"?)` : ''}; ${advice}`);
}

export function nextGitHub({ team, ...target }: NextOptions): Promise<NextResult> {
  return withSnapshot(target, async (snapshot, sources) => {
    const chosen = team === undefined ? null : chosenTeam(snapshot, team.trim()).name;
    return chooseNext(snapshot.repository.fullName, await readWork(snapshot, sources), chosen);
  });
}
