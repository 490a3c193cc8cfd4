import type { Assessment } from '../../analysis/assessment/assessment.js';
import { workFirst } from '../../analysis/changes/pairs.js';
import type { Change } from '../../analysis/changes/types.js';
import type { Finding } from '../../analysis/findings/finding.js';
import { nameOf, pathWithNote, sentenceOf } from '../../analysis/findings/wording.js';
import type { TeamSource } from '../../analysis/lanes/change-team.js';
import type { Annotation } from '../../platform/forge/effects.js';
import { groupBy, unique } from '../../util/collections.js';
import { errorsIn } from '../../util/problem.js';
import { bullets, code, paragraphs, plain } from '../../util/text/markdown.js';
import { toMarkdown, toText } from '../../util/text/phrase.js';
import { count, listOf } from '../../util/text/words.js';

const MOST_FINDINGS = 20;
const MOST_PATHS = 200;

/** One part of a pull request's check. */
export interface Part {
  /** `fail` and `wait` hold the pull request; `warn` deserves the check's title; `info` does not. */
  level: 'fail' | 'wait' | 'warn' | 'info';
  headline: string;
  markdown: string;
  annotations?: readonly Annotation[];
}

/** The other changes that these findings name, the oldest first. */
export function othersIn(findings: readonly Finding[], change: Change): Change[] {
  return unique(findings.flatMap(({ partners, changes }) => [...(partners?.get(change) ?? changes)]))
    .filter((other) => other !== change)
    .sort((a, b) => (a.pull?.number ?? 0) - (b.pull?.number ?? 0));
}

function listing(findings: readonly Finding[]): string {
  const [only] = findings;
  if (only && findings.length === 1 && only.paths.length > 0) {
    const paths = workFirst(only.paths).map((path, at) =>
      at < MOST_PATHS ? toMarkdown(pathWithNote(only, path)) : '',
    );
    return paragraphs(`${toMarkdown(only.message)}:`, bullets(paths, MOST_PATHS));
  }
  // A busy file gives hundreds of findings, and those past the last row are only counted.
  const rows = findings.map((finding, at) => (at < MOST_FINDINGS ? toMarkdown(sentenceOf(finding, 10)) : ''));
  return rows.length > 1 ? bullets(rows, MOST_FINDINGS) : rows.join();
}

function partOf(findings: readonly Finding[], change: Change): Part[] {
  const [first] = findings;
  if (!first?.headline) return [];
  const { check, severity, detector, details } = first;
  const others = othersIn(findings, change).map((other) => toText(nameOf(other)));
  const headline = typeof first.headline === 'string' ? first.headline : first.headline(listOf(others, 3));
  const actions = detector.hint ? [detector.hint] : unique(findings.map(({ action }) => toMarkdown(action)));
  // A headline can hold a check's name, which is someone's text, and references, which should stay links.
  const heading = headline.split(/(#\d+)/).map((piece, at) => (at % 2 ? piece : piece.replace(/\S.*\S|\S/, plain)));
  return [
    {
      level: check ?? (severity === 'note' && detector.kind !== 'landed' ? 'info' : 'warn'),
      headline,
      markdown: paragraphs(`### ${heading.join('')}`, details ?? paragraphs(listing(findings), ...actions)),
      annotations: findings.flatMap(({ annotations = [] }) => annotations),
    },
  ];
}

function describeOrigin(origin: TeamSource, { teams, open }: Change): string {
  switch (origin.kind) {
    case 'label':
      return `from its ${teams.length > 1 ? 'labels, whose lanes are joined' : 'label'}`;
    case 'closes':
      return `from the label of issue #${origin.issue}, which it closes`;
    case 'branch-issue':
      return `from the label of issue #${origin.issue}, which its branch names`;
    case 'branch-prefix':
      return `from the prefix of its branch ${code(open?.head.ref ?? '')}`;
  }
}

function teamPart(change: Change, { settings }: Assessment): Part {
  const { open, guessedTeam } = change;
  if (open?.teamOrigin) {
    const names = listOf(open.teams.map(({ name }) => code(name)));
    const markdown = `**Team:** ${names}, ${describeOrigin(open.teamOrigin, change)}.`;
    return { level: 'info', headline: change.outOfLane.length > 0 ? 'Out of lane' : 'In lane', markdown };
  }
  const labels = settings.teams.map(({ label }) => code(label));
  const markdown = paragraphs(
    `**Team:** none, so no lane was applied. To give it one, add the label ${listOf(labels, 20, 'or')}.`,
    !settings.config.lanes.requireTeam && 'With `lanes.requireTeam: true`, a pull request without a team fails.',
    guessedTeam !== null &&
      `Most of its files are in the lane of ${code(guessedTeam)}. That is a guess, and is not enforced.`,
  );
  return { level: 'info', headline: 'No team, so no lane was applied', markdown };
}

function unownedPart({ unowned }: Change): Part[] {
  if (unowned.length === 0) return [];
  const headline = count(unowned.length, 'unowned path');
  const why = 'No lane holds these, so any team may change them.';
  return [{ level: 'info', headline, markdown: paragraphs(`### ${headline}`, why, bullets(unowned.map(code), 10)) }];
}

/** A stacked pull request has been compared only with those that have the same parent. */
function mergesWithAll(change: Change, assessment: Assessment): boolean {
  if (change.unrelated || change.landed || change.open?.stackedOn !== undefined) return false;
  return !assessment.about(change).some(({ detector }) => detector.comment?.topic.name === 'conflicts');
}

/** Its team, its findings, and an all-clear where that is true. */
export function partsOf(change: Change, assessment: Assessment): Part[] {
  const { teams, problems } = assessment.settings;
  const lanes = teams.length > 0 && errorsIn(problems).length === 0;
  const markdown = 'It merges cleanly with its base and with every other open pull request.';
  return [
    ...(lanes ? [teamPart(change, assessment), ...unownedPart(change)] : []),
    ...[...groupBy(assessment.about(change), ({ detector }) => detector).values()].flatMap((it) => partOf(it, change)),
    ...(mergesWithAll(change, assessment) ? [{ level: 'info', headline: 'No conflicts', markdown } as const] : []),
  ];
}
