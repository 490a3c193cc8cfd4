import pMap from 'p-map';
import { errorsIn } from '../base/problem.js';
import type { Capability, Finding } from '../rules/advice.js';
import { OVERRIDE_DEFINITION } from '../rules/override.js';
import { type OpenPull, READS_AT_ONCE, type Snapshot, type Sources } from '../rules/snapshot.js';
import { collisionsOf } from './collisions.js';
import { conflictNotice, readConflicts } from './conflict-notice.js';
import { forecastFindings } from './forecast-findings.js';
import { gateFindings, gatesOf, readGateFacts } from './gates.js';
import { laneFindings } from './lane-findings.js';
import { brokenSettingsFinding, proposedSettingsFinding, readProposedProblems } from './settings-findings.js';
import { missingTeamLabels, teamLabelEffects } from './team-label.js';

async function judge(pull: OpenPull, snapshot: Snapshot, { git, github }: Sources): Promise<Finding[]> {
  const proposed = await readProposedProblems(git, pull);
  const aboutSettings = proposed ? [proposedSettingsFinding(pull, proposed, snapshot)] : [];
  if (errorsIn(snapshot.settings.problems).length > 0) return [brokenSettingsFinding(pull, snapshot), ...aboutSettings];
  const gates = gatesOf(pull, snapshot.settings.config);
  const gateFacts = await readGateFacts(github, pull, gates);
  return [...laneFindings(pull, snapshot), ...aboutSettings, ...gateFindings(pull, gates, gateFacts)];
}

export const lanesAndGates: Capability = {
  name: 'lanes and gates',
  gatesChecks: true,
  async advise(snapshot, sources) {
    const findings = (await pMap(snapshot.pulls, (pull) => judge(pull, snapshot, sources), READS_AT_ONCE)).flat();

    return {
      findings,
      labels: findings.some(({ level }) => level === 'fail' || level === 'wait') ? [OVERRIDE_DEFINITION] : [],
    };
  },
};

export const forecastInChecks: Capability = {
  name: 'forecast',
  gatesChecks: false,
  async advise(snapshot) {
    const collisions = collisionsOf(snapshot);
    return {
      findings: snapshot.pulls.flatMap((pull) => forecastFindings(pull, collisions.get(pull.number) ?? [], snapshot)),
    };
  },
};

export const conflictComments: Capability = {
  name: 'conflict comments',
  gatesChecks: false,
  async advise(snapshot, { git }) {
    const collisions = collisionsOf(snapshot);
    const notices = await pMap(
      snapshot.pulls,
      async (pull) => conflictNotice(pull, await readConflicts(git, collisions.get(pull.number) ?? [], snapshot)),
      READS_AT_ONCE,
    );
    return { notices };
  },
};

export const pullTeamLabels: Capability = {
  name: 'team labels of pull requests',
  gatesChecks: false,
  async advise({ pulls }, { github }) {
    const unlabelled = pulls.filter((pull) => missingTeamLabels(pull).length > 0);
    const effects = await pMap(
      unlabelled,
      async (pull) => teamLabelEffects(pull, await github.events(pull)),
      READS_AT_ONCE,
    );
    return { effects: effects.flat() };
  },
};
