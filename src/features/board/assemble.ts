import { rank, workFirst } from '../../analysis/changes/pairs.js';
import type { ScannedChange, ScanResult } from '../../analysis/changes/types.js';
import { requireTeam } from '../../platform/squad/team-names.js';
import { sameName } from '../../util/text/words.js';
import type { Board, BoardChange, BoardItem, Collision, Dependency, State, TeamBoard } from './types.js';

export interface BoardFacts extends Pick<Board, 'source' | 'requests' | 'failures'> {
  scan: ScanResult;
  items: readonly BoardItem[];
}

export function byPriority(a: BoardItem, b: BoardItem): number {
  return b.unblocks - a.unblocks || (a.number ?? 0) - (b.number ?? 0);
}

function changeOf({ ref, teams, pull }: ScannedChange): BoardChange {
  return { ref, teams, pull: pull && { number: pull.number, title: pull.title, url: pull.url } };
}

function belongsTo(team: string | null, { teams }: { teams: readonly string[] }): boolean {
  return team === null ? teams.length === 0 : teams.includes(team);
}

function teamBoard(name: string | null, items: readonly BoardItem[], collisions: readonly Collision[]): TeamBoard {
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
    colliding: collisions.flatMap(({ change, other, paths }) => {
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

/** With `onlyTeam`, the landing order and the requests stay whole: they are everyone's. */
export function assembleBoard({ scan, items, source, requests, failures }: BoardFacts, onlyTeam?: string): Board {
  const { conflicts, behind, landing } = rank(scan);
  const collisions = [
    ...conflicts.map(({ first, second, conflicts: paths }) => ({
      change: changeOf(first),
      other: changeOf(second),
      paths: workFirst(paths),
    })),
    ...behind.map((change) => ({ change: changeOf(change), other: null, paths: workFirst(change.baseConflicts) })),
  ];
  const chosen = onlyTeam === undefined ? undefined : requireTeam(scan.teams, onlyTeam).name;
  const names = chosen === undefined ? [...scan.teams.map(({ name }) => name), null] : [chosen];
  const shown = new Set(items.filter((item) => chosen === undefined || belongsTo(chosen, item)).map((it) => it.number));
  return {
    repository: scan.repository,
    base: scan.base,
    source,
    teams: names.map((name) => teamBoard(name, items, collisions)),
    landingOrder: landing.map(changeOf),
    dependencies: dependenciesOf(items, scan.repository).filter(({ item }) => shown.has(item.number)),
    requests,
    failures,
  };
}
