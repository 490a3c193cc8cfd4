import type { Config } from '../../platform/config/schema.js';
import type { Forge } from '../../platform/forge/forge.js';
import { placingEvent } from '../../platform/forge/labels.js';
import type { Pull } from '../../platform/forge/model.js';
import type { Team } from '../../platform/squad/team.js';
import { sameName } from '../../util/text/words.js';
import { issuesInBranch, teamsOfLabels } from './change-team.js';

/**
 * The teams of a pull request's issue or branch. With `lanes.override: other`, a further team's label is an override on
 * the issue too, so those that the pull request's author put there are left out.
 */
export async function namedTeams(
  forge: Forge,
  pull: Pull & { closes: number[]; teamsWithoutLabels?: Team[] },
  config: Config,
): Promise<Team[]> {
  const { teamsWithoutLabels: named = [] } = pull;
  if (config.lanes.override !== 'other' || named.length < 2) return named;
  for (const number of [...pull.closes, ...issuesInBranch(pull.head.ref)]) {
    const issue = await forge.issues.get(number);
    if (!issue || teamsOfLabels(named, issue.labels).length === 0) continue;
    const events = await forge.issues.events(issue, { grants: true });
    const [first = named[0]] = events.flatMap(({ label }) => teamsOfLabels(named, label ? [label] : []));
    return named.filter((team) => {
      const actor = placingEvent(events, team.label)?.actor;
      return team === first || (actor && !sameName(actor.login, pull.author.login));
    });
  }
  return named.slice(0, 1);
}
