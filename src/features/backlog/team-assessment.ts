import { issuesOfPull, teamsOfLabels } from '../../analysis/lanes/change-team.js';
import { mayAct } from '../../analysis/people/may-act.js';
import type { Forge } from '../../platform/forge/forge.js';
import { isIdle } from '../../platform/forge/idle.js';
import { canBeLabel, hasLabel, lastLabelEvent } from '../../platform/forge/labels.js';
import type { Issue } from '../../platform/forge/model.js';
import type { Sources } from '../../platform/forge/sources.js';
import type { Team } from '../../platform/squad/team.js';
import { oncePer } from '../../util/once.js';
import { leadingMarker } from '../../util/text/marker.js';
import { sameName } from '../../util/text/words.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { readFileIndex } from './evidence.js';
import { agreedTeams, type Clue, ClueFinder, soleTeam } from './team-clues.js';
import { isRecent, isSettledByLabels, readChoice } from './team-history.js';

export type Doubt =
  { kind: 'labels'; unknown: string[] } | { kind: 'evidence'; own: Team; suggested: Team[]; clues: Clue[] };

export interface Assessment {
  /** After this run. */
  teams: Team[];
  /** What changes them in this run, if anything does. */
  changedBy?: 'command' | 'evidence';
  doubt?: Doubt;
}

/** The `team:` labels that no team has. */
export function unknownTeamLabels(teams: readonly Team[], labels: readonly string[]): string[] {
  return labels.filter((label) => /^team:/i.test(label) && !teams.some((team) => sameName(team.label, label)));
}

export function pullsOf({ number }: Issue, { pulls }: Snapshot): OpenPull[] {
  return pulls.filter((pull) => issuesOfPull(pull).includes(number));
}

/** Such as the board. A request that we filed is someone's work like any other. */
async function isOurIssue(forge: Forge, { body, author }: Issue): Promise<boolean> {
  const marker = leadingMarker(body);
  return marker !== undefined && marker.kind !== 'request' && (await forge.people.speaksForUs(author));
}

const clueFinder = oncePer(
  async (snapshot: Snapshot, sources: Sources) =>
    new ClueFinder(snapshot.settings, await readFileIndex(snapshot, sources)),
);

async function readClues(issue: Issue, snapshot: Snapshot, sources: Sources): Promise<Clue[]> {
  const { forge } = sources;
  const finder = await clueFinder(snapshot, sources);
  const clues = [finder.inText(`${issue.title}\n\n${issue.body}`)];
  for (const { number, change, fromFork, author } of pullsOf(issue, snapshot)) {
    // Anyone can open a pull request that says it closes an issue.
    if (change && (!fromFork || (await forge.people.canWrite(author.login))))
      clues.push(finder.inPull(number, change.files));
  }
  return clues.flat();
}

async function findTeam(issue: Issue, snapshot: Snapshot, sources: Sources): Promise<Team | undefined> {
  if (isIdle(issue, snapshot.now)) return undefined;
  const team = soleTeam(await readClues(issue, snapshot, sources));
  if (!team || !canBeLabel(team.label)) return undefined;
  if (!(await mayAct(sources.forge.people, snapshot.settings.config, issue.author, 'request'))) return undefined;
  return lastLabelEvent(await sources.forge.issues.events(issue), 'unlabeled', team.label) ? undefined : team;
}

async function findDoubt(issue: Issue, own: Team, snapshot: Snapshot, sources: Sources): Promise<Doubt | undefined> {
  const clues = await readClues(issue, snapshot, sources);
  const suggested = agreedTeams(clues);
  if (suggested.length === 0 || clues.some(({ teams }) => teams.some(({ label }) => sameName(label, own.label)))) {
    return undefined;
  }
  const choice = await readChoice(sources.forge, issue, snapshot.settings.teams, snapshot.now);
  if (choice && hasLabel(issue, choice.team.label)) return undefined;
  if (await isSettledByLabels(sources.forge, issue, own, suggested)) return undefined;
  return { kind: 'evidence', own, suggested, clues };
}

async function assess(issue: Issue, snapshot: Snapshot, sources: Sources): Promise<Assessment> {
  const { settings, now } = snapshot;
  const teams = teamsOfLabels(settings.teams, issue.labels);
  if (settings.teams.length === 0 || (await isOurIssue(sources.forge, issue))) return { teams };

  const choice = isRecent(issue, now) ? await readChoice(sources.forge, issue, settings.teams, now) : undefined;
  if (choice?.pending) return { teams: [choice.team], changedBy: 'command' };

  const [own] = teams;
  const unknown = unknownTeamLabels(settings.teams, issue.labels);
  // Teams that share one label are no choice that a person could make.
  if (unknown.length > 0 || teams.some(({ label }) => own && !sameName(label, own.label))) {
    return { teams, doubt: { kind: 'labels', unknown } };
  }
  if (own) return { teams, doubt: await findDoubt(issue, own, snapshot, sources) };
  const found = await findTeam(issue, snapshot, sources);
  return found ? { teams: [found], changedBy: 'evidence' } : { teams };
}

export const readAssessment = oncePer(assess);
