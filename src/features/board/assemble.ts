import type { Assessment } from '../../analysis/assessment/assessment.js';
import { describeCoverage } from '../../analysis/assessment/coverage.js';
import { findingResult, waitOf } from '../../analysis/assessment/json.js';
import type { ScannedChange } from '../../analysis/changes/facts.js';
import { workFirst } from '../../analysis/changes/pairs.js';
import { showClaim } from '../../analysis/claims/rules.js';
import { BREAKAGES } from '../../analysis/findings/breakages.js';
import { CONFLICTS } from '../../analysis/findings/wording.js';
import { numbered } from '../../platform/forge/numbers.js';
import { requireTeam } from '../../platform/squad/team-names.js';
import { unique } from '../../util/collections.js';
import { sameName } from '../../util/text/words.js';
import { blockersOf } from '../shared/blockers.js';
import { byPriority } from '../shared/work-item.js';
import type { Board, BoardChange, BoardConflict, BoardItem, Dependency, State, TeamBoard } from './types.js';

const MOST_REASONS = 5;

export interface BoardFacts extends Pick<Board, 'source' | 'requests' | 'failures'> {
  assessment: Assessment;
  items: readonly BoardItem[];
}

function changeOf({ ref, teams, pull }: ScannedChange): BoardChange {
  return { ref, teams, pull: pull && { number: pull.number, title: pull.title, url: pull.url } };
}

function belongsTo(team: string | null, { teams }: { teams: readonly string[] }): boolean {
  return team === null ? teams.length === 0 : teams.includes(team);
}

function teamBoard(name: string | null, items: readonly BoardItem[], conflicts: readonly BoardConflict[]): TeamBoard {
  const own = items
    .filter((item) => belongsTo(name, item))
    .sort((a, b) => Number(a.idle) - Number(b.idle) || byPriority(a, b));
  const inState = (state: State): BoardItem[] => own.filter((item) => item.state === state);
  return {
    name,
    ready: inState('ready'),
    running: inState('running'),
    blocked: inState('blocked'),
    stalled: inState('stalled'),
    unvetted: inState('unvetted'),
    // Each team sees its own change first.
    colliding: conflicts.flatMap(({ change, other, paths }) => {
      if (belongsTo(name, change)) return [{ change, other, paths }];
      return other && belongsTo(name, other) ? [{ change: other, other: change, paths }] : [];
    }),
  };
}

function dependenciesOf(items: readonly BoardItem[], home: string): Dependency[] {
  const byNumber = new Map(items.map((item) => [item.number, item]));
  return items.toSorted(byPriority).flatMap(({ number, title, state, waitsFor }) => {
    if (number === null) return [];
    return waitsFor.map((reference) => {
      const known = sameName(reference.repository, home) ? byNumber.get(reference.number) : undefined;
      return {
        item: { number, title, state },
        waitsFor: { ...reference, title: known?.title ?? null, state: known?.state ?? null },
      };
    });
  });
}

function conflictsIn({ findings }: Assessment): BoardConflict[] {
  return findings
    .filter(({ detector, severity }) => detector.comment?.topic === CONFLICTS && severity !== 'note')
    .toSorted((a, b) => b.changes.length - a.changes.length)
    .flatMap(({ changes: [change, other], paths }) =>
      change ? { change: changeOf(change), other: other ? changeOf(other) : null, paths: workFirst(paths) } : [],
    );
}

/** A change that is ready and not in the queue waits for the one that it conflicts or breaks with. */
function waitingIn({ changes, placeOf, waitsFor, about }: Assessment): Board['waiting'] {
  return changes
    .filter((change) => !change.landed && !change.unrelated && placeOf(change) === undefined)
    .map((change) => {
      const holds = waitsFor(change);
      const reasons =
        holds.length > 0
          ? holds
          : about(change).filter(({ detector }) => /(conflict|breakage|unchecked)$/.test(detector.kind));
      return { ...changeOf(change), waitsFor: reasons.slice(0, MOST_REASONS).map(waitOf) };
    });
}

function withDetails(items: readonly BoardItem[], assessment: Assessment): BoardItem[] {
  const filesOf = new Map(assessment.changes.map(({ pull, files }) => [pull?.number, files]));
  const stateOf = new Map(items.map(({ number, state }) => [numbered(number ?? 0), state]));
  return items.map((item) => ({
    ...item,
    blockers: blockersOf(item.number, assessment).map((it) => ({ ...it, state: stateOf.get(it.name) ?? it.state })),
    files: unique([...item.pulls.flatMap((number) => filesOf.get(number) ?? []), ...(item.resume?.files ?? [])]),
  }));
}

/** With `onlyTeam`, the queue, the claims and the requests stay whole: they are everyone's. */
export function assembleBoard({ assessment, items, source, requests, failures }: BoardFacts, onlyTeam?: string): Board {
  const { scan, queue } = assessment;
  const byRef = new Map(scan.changes.map((change) => [change.ref, changeOf(change)]));
  const detailed = withDetails(items, assessment);
  const conflicts = conflictsIn(assessment);
  const chosen = onlyTeam === undefined ? undefined : requireTeam(scan.teams, onlyTeam).name;
  const names = chosen === undefined ? [...scan.teams.map(({ name }) => name), null] : [chosen];
  const shown = new Set(items.filter((item) => chosen === undefined || belongsTo(chosen, item)).map((it) => it.number));
  return {
    repository: scan.repository,
    base: scan.base,
    source,
    teams: names.map((name) => teamBoard(name, detailed, conflicts)),
    landingOrder: (scan.landingOrders.get(scan.base) ?? []).flatMap((ref) => byRef.get(ref) ?? []),
    queue: queue.map(changeOf),
    waiting: waitingIn(assessment).filter((change) => chosen === undefined || belongsTo(chosen, change)),
    breakages: assessment.findings
      .filter(({ detector }) => detector.comment?.topic === BREAKAGES)
      .filter(({ changes }) => chosen === undefined || changes.some((change) => belongsTo(chosen, change)))
      .map((finding) => {
        const { changes, message, action } = findingResult(finding);
        return { changes, teams: unique(finding.changes.flatMap(({ teams }) => teams)), message, action };
      }),
    coverage: describeCoverage(assessment),
    dependencies: dependenciesOf(items, scan.repository).filter(({ item }) => shown.has(item.number)),
    claims: (assessment.claims ?? []).map(showClaim),
    requests,
    leftOut: scan.leftOut,
    failures,
  };
}
