import type { Annotation } from '../../platform/forge/effects.js';
import { errorsIn } from '../../util/problem.js';
import { asCode, say, sayList } from '../../util/text/phrase.js';
import { count, listOf } from '../../util/text/words.js';
import type { Violation } from '../lanes/lanes.js';
import type { Detector } from './finding.js';
import { nameOf, nameWithTeam, ownedBy } from './wording.js';

export const noTeam: Detector = {
  kind: 'no-team',
  ofChange(change, { settings: { config, teams, problems } }) {
    if (!config.lanes.requireTeam || teams.length === 0 || errorsIn(problems).length > 0) return [];
    if (change.teams.length > 0 || change.open?.teamUnknown) return [];
    const labels = sayList(teams, ({ label }) => asCode(label), 20, 'or');
    return [
      {
        severity: 'block',
        check: 'fail',
        changes: [change],
        headline: 'No team',
        message: say`${nameOf(change)} has no team, and ${asCode('lanes.requireTeam')} asks for one`,
        action: change.pull ? say`Add the label ${labels}.` : say`Start the branch's name with a team's name.`,
      },
    ];
  },
};

function annotate({ path, owners }: Violation): Annotation {
  const why = owners.length > 0 ? `owned by ${listOf(owners)}` : 'this file sets the rules';
  return { path, line: 1, level: 'failure', message: `Out of lane: ${why}.` };
}

export const outOfLane: Detector = {
  kind: 'out-of-lane',
  failsScan: true,
  heading: ({ length }) => `Bring ${count(length, 'change')} back in lane`,
  ofChange(change, { settings }) {
    const { violations, landed, pull } = change;
    // The check of a pull request holds until it is closed, but a branch that has landed is nobody's work.
    if (violations.length === 0 || (landed && !pull) || errorsIn(settings.problems).length > 0) return [];
    const owners = new Map(violations.map((violation) => [violation.path, violation.owners]));
    const paths = count(violations.length, 'path');
    return [
      {
        severity: 'block',
        check: 'fail',
        changes: [change],
        paths: change.outOfLane,
        noteOn: (path) => ownedBy(owners.get(path) ?? []),
        annotations: violations.map(annotate),
        headline: `${paths} out of lane`,
        message: say`${nameWithTeam(change)} changes ${paths} out of its lane`,
        action: pull
          ? say`Move these changes to a pull request of the team that owns them, or add that team's label to join the lanes.`
          : say`Leave these paths to their owners, or add them to ${asCode('lanes.shared')}.`,
      },
    ];
  },
};
