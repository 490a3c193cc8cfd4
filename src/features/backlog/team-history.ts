import type { Forge } from '../../platform/forge/forge.js';
import { canBeLabel, hasLabel, lastLabelEvent } from '../../platform/forge/labels.js';
import type { Item } from '../../platform/forge/model.js';
import type { Team } from '../../platform/squad/team.js';
import { teamNamed } from '../../platform/squad/team-names.js';
import { sameName } from '../../util/text/words.js';
import { since } from '../../util/time.js';
import { COMMAND_LIFE_MS, commandIn, isAnswered } from '../shared/comment-command.js';

export const CHECK_TEAM_LABEL = 'tower:check-team';

/** A `/tower team NAME` by someone with write access. */
export interface Choice {
  team: Team;
  /** This run, or the next, carries it out. */
  pending: boolean;
}

/** Whether a command may be waiting on it, in which case every run reads its comments anyway. */
export function isRecent({ updatedAt }: Item, now: Date): boolean {
  return since(updatedAt, now) <= COMMAND_LIFE_MS;
}

export function teamInArguments(teams: readonly Team[], args: readonly string[]): Team | undefined {
  const name = args.join(' ');
  return teamNamed(teams, name) ?? teamNamed(teams, name.replace(/^[`"']+/, '').replace(/[`"'.]{1,3}$/, ''));
}

export async function readChoice(
  forge: Forge,
  issue: Item,
  teams: readonly Team[],
  now: Date,
): Promise<Choice | undefined> {
  if (issue.commentCount === 0) return undefined;
  const commands = await forge.issues.searchComments(issue, { name: 'team' }, async (all) =>
    all.filter((comment) => commandIn(comment)?.name === 'team'),
  );
  for (const comment of commands.toReversed()) {
    const line = commandIn(comment);
    const team = line && teamInArguments(teams, line.args);
    if (!team || !canBeLabel(team.label) || !(await forge.people.canWrite(comment.author.login))) continue;
    const answered = await isAnswered(forge, comment, await forge.issues.comments(issue));
    return { team, pending: !answered && since(comment.createdAt, now) <= COMMAND_LIFE_MS };
  }
  return undefined;
}

/** Whether a person has answered the doubt with labels: removed ours, relabelled since, or left the suggested team. */
export async function isSettledByLabels(
  forge: Forge,
  issue: Item,
  own: Team,
  suggested: readonly Team[],
): Promise<boolean> {
  const events = await forge.issues.events(issue);
  const flagged = lastLabelEvent(events, 'labeled', CHECK_TEAM_LABEL);
  const labelled = lastLabelEvent(events, 'labeled', own.label);
  if (flagged && labelled && events.indexOf(labelled) > events.indexOf(flagged)) return true;
  if (suggested.every(({ label }) => lastLabelEvent(events, 'unlabeled', label))) return true;
  for (const { kind, label, actor } of events) {
    if (kind !== 'unlabeled' || !sameName(label ?? '', CHECK_TEAM_LABEL)) continue;
    // With a personal token we act under a person's name, and the removal may well be theirs.
    if (!actor.isBot || !(await forge.people.speaksForUs(actor))) return true;
  }
  return false;
}

/** The labels that we put on by ourselves vouch for nothing, even under a maintainer's token. */
export async function isLabelledByWriter(forge: Forge, issue: Item): Promise<boolean> {
  const labels = issue.labels.filter((it) => !hasLabel({ labels: [CHECK_TEAM_LABEL, 'status:blocked'] }, it));
  for (const label of labels) {
    const actor = lastLabelEvent(await forge.issues.events(issue), 'labeled', label)?.actor;
    if (actor && (await forge.people.canWrite(actor.login))) return true;
  }
  return false;
}
