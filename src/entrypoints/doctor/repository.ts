import { isTrustedAgent } from '../../analysis/people/may-act.js';
import { readCrew, readCrewIn } from '../../analysis/routing/member.js';
import { readPullTeams } from '../../engine/read-pulls.js';
import { strayKeywords } from '../../features/backlog/team-clues.js';
import type { Settings } from '../../platform/config/settings.js';
import { CHECK_NAME } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import { hasLabel } from '../../platform/forge/labels.js';
import type { Pull } from '../../platform/forge/model.js';
import { describeProblem, errorsIn } from '../../util/problem.js';
import { count, listOf } from '../../util/text/words.js';
import { type Finding, failed, notChecked, ok, warning } from './result.js';
import type { Source } from './source.js';

const AGENT_BRANCH = /^(copilot|claude|codex|cursor|devin)\//i;

function letsTeamlessPass({ teams, config }: Settings): boolean {
  return teams.length > 0 && !config.lanes.requireTeam;
}

export async function checkConfiguration(settings: Settings, source: Source): Promise<Finding[]> {
  const crew = await (source.layout ? readCrewIn(await source.layout()) : readCrew(source));
  const problems = [...settings.problems, ...strayKeywords(settings), ...crew.problems];
  if (problems.length > 0) {
    return problems.map((problem) =>
      (problem.severity === 'error' ? failed : warning)(
        describeProblem(problem),
        `Correct ${problem.file}, then run \`squad-tower validate\`.`,
      ),
    );
  }
  if (!settings.present) return [notChecked(`there is none in ${source.place}; \`squad-tower init\` proposes one`)];
  const advice = letsTeamlessPass(settings) ? '; set `lanes.requireTeam` to fail a pull request that has none' : '';
  return [ok(`${count(settings.teams.length, 'team')} in ${source.place}${advice}`)];
}

export async function checkLabels(forge: Forge, { teams, problems }: Settings): Promise<Finding[]> {
  if (errorsIn(problems).length > 0) return [notChecked('the configuration has errors')];
  const wanted = teams.map(({ label }) => label).filter(Boolean);
  if (wanted.length === 0) return [notChecked('no team has a label')];
  const labels = await forge.issues.labelNames();
  const missing = wanted.filter((label) => !hasLabel({ labels }, label));
  if (missing.length === 0) return [ok("every team's label exists")];
  return [
    warning(
      `the repository lacks ${listOf(missing, 20)}`,
      "Create each under Issues > Labels, or correct the team's `labelFilter`.",
    ),
  ];
}

/** Hosted agents name their own branches, as in `copilot/…`, so nothing gives their work a team. */
export async function checkTeamless(forge: Forge, settings: Settings): Promise<Finding[]> {
  if (!letsTeamlessPass(settings)) return [];
  const isAgents = ({ author, head }: Pull): boolean =>
    isTrustedAgent(settings.config, author) || AGENT_BRANCH.test(head.ref);
  const pulls = (await forge.changes.open()).filter(isAgents);
  if (pulls.length === 0) return [];
  const read = await readPullTeams(forge, pulls, await forge.issues.open(), settings);
  const teamless = read.filter(({ teams }) => teams.length === 0).map(({ number, head }) => `#${number} (${head.ref})`);
  if (teamless.length === 0) return [];
  return [
    warning(
      `no lane was applied to ${listOf(teamless, 5)}, for want of a team`,
      'Set `lanes.requireTeam: true` in .github/squad-tower.yml, so that the check fails until a team label is added.',
    ),
  ];
}

export async function checkRequired(forge: Forge): Promise<Finding[]> {
  const { defaultBranch: branch } = await forge.repository();
  const { byRules, byProtection } = await forge.changes.requiredChecks(branch);
  if (byRules?.includes(CHECK_NAME)) return [ok(`a ruleset requires "${CHECK_NAME}" on ${branch}`)];
  if (byProtection?.includes(CHECK_NAME)) {
    return [ok(`branch protection requires "${CHECK_NAME}" on ${branch}`)];
  }
  if (!byRules)
    return [notChecked(`GitHub does not show the rulesets of ${branch} with these credentials or on this plan`)];
  if (!byProtection)
    return [notChecked(`GitHub does not show the protection of ${branch}, and no ruleset requires the check`)];
  return [
    warning(
      `"${CHECK_NAME}" is not required on ${branch}, so a failing check does not stop a merge`,
      `Under Settings > Rules > Rulesets, require the status check "${CHECK_NAME}".`,
    ),
  ];
}
