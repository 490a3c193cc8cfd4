import { OVERRIDE_DEFINITION } from '../../analysis/lanes/override.js';
import type { Sources } from '../../platform/forge/sources.js';
import { errorsIn } from '../../util/problem.js';
import type { Capability, Finding } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { collisionsOf } from './collisions.js';
import { conflictNotice, readConflicts } from './conflict-notice.js';
import { forecastFindings } from './forecast-findings.js';
import { gateFindings, gatesOf, readGateFacts } from './gates.js';
import { laneFindings } from './lane-findings.js';
import { brokenSettingsFinding, proposedSettingsFinding, readProposedProblems } from './settings-findings.js';
import { missingTeamLabels, teamLabelEffects } from './team-label.js';

async function judge(pull: OpenPull, snapshot: Snapshot, { git, forge }: Sources): Promise<Finding[]> {
  const proposed = await readProposedProblems(git, pull);
  const aboutSettings = proposed ? [proposedSettingsFinding(pull, proposed, snapshot)] : [];
  if (errorsIn(snapshot.settings.problems).length > 0) return [brokenSettingsFinding(pull, snapshot), ...aboutSettings];
  const gates = gatesOf(pull, snapshot.settings.config);
  const gateFacts = await readGateFacts(forge, pull, gates);
  return [...laneFindings(pull, snapshot), ...aboutSettings, ...gateFindings(pull, gates, gateFacts)];
}

export const lanesAndGates: Capability = {
  name: 'lanes and gates',
  gatesChecks: true,
  async advise(snapshot, sources) {
    const judged = new Set<OpenPull>();
    const { findings = [], failures } = await adviseOnEach(
      snapshot.pulls.filter(({ teamUnknown }) => !teamUnknown),
      ({ number }) => `check of #${number}`,
      async (pull) => {
        const findings = await judge(pull, snapshot, sources);
        judged.add(pull);
        return { findings };
      },
    );
    return {
      findings,
      failures,
      unjudged: snapshot.pulls.filter((pull) => !judged.has(pull)).map(({ number }) => number),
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
    return adviseOnEach(
      snapshot.pulls,
      ({ number }) => `conflicts of #${number}`,
      async (pull) => {
        const conflicts = await readConflicts(git, collisions.get(pull.number) ?? [], snapshot);
        // A conflict with a pull request that could not be fetched has not gone.
        return conflicts.length === 0 && snapshot.unread?.length ? {} : { notices: [conflictNotice(pull, conflicts)] };
      },
    );
  },
};

export const pullTeamLabels: Capability = {
  name: 'team labels of pull requests',
  gatesChecks: false,
  async advise({ pulls }, { forge }) {
    const unlabelled = pulls.filter((pull) => missingTeamLabels(pull).length > 0);
    return adviseOnEach(
      unlabelled,
      ({ number }) => `team label of #${number}`,
      async (pull) => ({ effects: teamLabelEffects(pull, await forge.issues.events(pull)) }),
    );
  },
};
