import type { TeamSource } from '../../analysis/lanes/change-team.js';
import type { Violation } from '../../analysis/lanes/lanes.js';
import type { Finding } from '../shared/advice.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { teamNames } from '../shared/wording.js';
import { bullets, code, paragraphs, table } from '../../util/text/markdown.js';
import { count, listOf } from '../../util/text/words.js';

const MOST_ROWS = 200;

function describeOrigin(origin: TeamSource, pull: OpenPull): string {
  switch (origin.kind) {
    case 'label':
      return `from its ${pull.teams.length > 1 ? 'labels, whose lanes are joined' : 'label'}`;
    case 'closes':
      return `from the label of issue #${origin.issue}, which it closes`;
    case 'branch-issue':
      return `from the label of issue #${origin.issue}, which its branch names`;
    case 'branch-prefix':
      return `from the prefix of its branch ${code(pull.head.ref)}`;
  }
}

function teamFinding(pull: OpenPull, { settings }: Snapshot): Finding {
  if (pull.teamOrigin) {
    const names = teamNames(pull.teams.map(({ name }) => name));
    const markdown = `**Team:** ${names}, ${describeOrigin(pull.teamOrigin, pull)}.`;
    return { pull: pull.number, level: 'info', headline: 'In lane', markdown };
  }
  const guess = pull.change?.guessedTeam;
  const choices = listOf(
    settings.teams.map(({ label }) => code(label)),
    20,
    'or',
  );
  return {
    pull: pull.number,
    level: settings.config.lanes.requireTeam ? 'fail' : 'info',
    headline: 'No team',
    markdown: paragraphs(
      `**Team:** none, so no lane applies. To give it one, add the label ${choices}.`,
      guess ? `Most of its files are in the lane of ${code(guess)}. That is a guess, and is not enforced.` : false,
    ),
  };
}

function violationFinding(pull: OpenPull, violations: readonly Violation[]): Finding {
  const headline = `${count(violations.length, 'path')} out of lane`;
  const rows = violations
    .slice(0, MOST_ROWS)
    .map(({ path, owners }) => [code(path), teamNames(owners) || 'the maintainers: it sets the rules']);
  return {
    pull: pull.number,
    level: 'fail',
    headline,
    markdown: paragraphs(
      `### ${headline}`,
      "Move these changes to a pull request of the team that owns them, or add that team's label to join the lanes.",
      table(['Path', 'Owner'], rows),
      violations.length > MOST_ROWS && `…and ${count(violations.length - MOST_ROWS, 'more path')}.`,
    ),
    annotations: violations.map(({ path, owners }) => ({
      path,
      line: 1,
      level: 'failure',
      message:
        owners.length > 0 ? `Out of lane: owned by ${listOf(owners)}.` : 'Out of lane: this file sets the rules.',
    })),
  };
}

function unownedFinding(pull: OpenPull, unowned: readonly string[]): Finding {
  const headline = `${count(unowned.length, 'unowned path')}`;
  const markdown = paragraphs(
    `### ${headline}`,
    'No lane holds these, so any team may change them.',
    bullets(unowned.map(code), 10),
  );
  return { pull: pull.number, level: 'info', headline, markdown };
}

export function laneFindings(pull: OpenPull, snapshot: Snapshot): Finding[] {
  if (snapshot.settings.teams.length === 0) return [];
  const findings = [teamFinding(pull, snapshot)];
  if (!pull.change) {
    const markdown = `It shares no history with ${code(pull.baseRef)}, so its lane cannot be judged. Rebase it.`;
    return [...findings, { pull: pull.number, level: 'fail', headline: 'No common history', markdown }];
  }
  const { violations, unowned } = pull.change;
  if (violations.length > 0) findings.push(violationFinding(pull, violations));
  if (unowned.length > 0) findings.push(unownedFinding(pull, unowned));
  return findings;
}
